import { basename, resolve } from 'node:path';
import {
  commentOf,
  firstSet,
  HOW_TO_SET_A_MODEL,
  isInstructionFile,
  readVariable,
  ReviewError,
  type Instructions,
  type LayeredPolicy,
  type SizeLimit,
} from '@pragent/domain';
import { FileError, type SkillChoice } from '@pragent/skills';
import { openPreparedCheckout } from '../git';
import { chooseSkills } from '../wiring/choose-skills';
import { policyOf, readOrgPolicy, type OrgPolicy } from '../wiring/operator';
import { loadPlugins } from '../wiring/plugins';
import type { Runtime } from '../wiring/runtime';
import type { Subject } from '../wiring/subject';
import { readOptionalInputs, type InputLog, type OptionalPaths } from './optional-inputs';
import { outsideOf, rootOf, type Outside } from './outside-checkout';

export interface PreparedRequest extends OptionalPaths {
  readonly path: string;
  readonly base: string;
  readonly head: string;
  readonly named: SkillChoice;
  readonly instructions?: string;
  readonly scrubInstructions: boolean;
  readonly limit?: SizeLimit;
}

interface PreparedRules {
  readonly org: OrgPolicy | undefined;
  readonly layered: LayeredPolicy;
}

/** The policy, in which the checkout has no say. */
export async function readPreparedRules(
  { path }: PreparedRequest,
  { operator, env, history }: Runtime,
): Promise<PreparedRules> {
  const outside = outsideOf(path);
  // Providers' libraries read settings from the first two, and transcripts are written to the third.
  for (const place of [firstSet(env, 'HOME'), firstSet(env, 'XDG_CONFIG_HOME'), readVariable(env, 'DEBUG_OUTPUT')]) {
    if (place) await outside.check(place.name, place.value);
  }
  if (history) await outside.check('the run history', history.folder);
  const org = await readOrgPolicy(operator, outside.files('the org policy'));
  return { org, layered: policyOf(operator, org) };
}

/** A checkout that someone else prepared, under rules from the paths given and from nowhere else. */
export async function openPreparedSubject(
  request: PreparedRequest,
  { org, layered }: PreparedRules,
  runtime: Runtime,
  log: InputLog,
): Promise<Subject> {
  const { path, base, head, named, limit } = request;
  const { operator, env, signal } = runtime;
  const outside = outsideOf(path);
  const instructions = await readInstructions(request.instructions, outside);
  const optional = await readOptionalInputs(request, outside, log);
  const sources = {
    named,
    layered,
    org,
    operatorFiles: outside.files('the skill path'),
    checkoutRoot: await rootOf(path),
  };
  const skills = await chooseSkills(sources, runtime);
  if (!operator.connection && skills.skills.some(({ kind }) => kind === 'model')) {
    throw new ReviewError('usage', `no model is configured; ${HOW_TO_SET_A_MODEL}`);
  }
  const { sinks } = await loadPlugins(org, sources.checkoutRoot);

  const repository = await openPreparedCheckout({ path, base, head, env, signal });
  const hiddenFromTools = request.scrubInstructions ? isInstructionFile : undefined;
  return {
    job: { repository, layered, skills, notes: skills.notes, instructions, hiddenFromTools, ...optional },
    origin: { repo: basename(resolve(path)), pr: null },
    checkoutPath: path,
    sinks,
    comment: (review) => commentOf(review, layered.policy, { limit, showIds: true }),
    close: () => repository.close(),
  };
}

/** Like a skill, they decide what blocks, so a review without them must not pass for one with them. */
async function readInstructions(path: string | undefined, outside: Outside): Promise<Instructions | undefined> {
  if (path === undefined) return undefined;
  try {
    const text = await outside.files('--instructions').read(path);
    return { source: basename(path), text: text.replaceAll('\r\n', '\n').trim() };
  } catch (error) {
    throw error instanceof FileError ? new ReviewError('usage', `--instructions ${error.message}`) : error;
  }
}
