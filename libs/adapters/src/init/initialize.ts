import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { policyOf, warnerOf, type OrgPolicy, type Runtime } from '@pragent/application';
import {
  parseProfile,
  PROFILE_PATH,
  readConfig,
  ReviewError,
  showPath,
  type Profile,
  type ProfileEnricher,
} from '@pragent/domain';
import { locateRepository as locateOnForge, type ForgeType } from '../forge';
import { openCheckout } from '../git/checkout';
import { onGitError, type Git } from '../git/git-process';
import { locateRepository } from '../git/local-repository';
import { workTree } from '../git/work-tree';
import { ensureConfig, existingProfile, STARTER_PATH, writeProfile } from './pragent-folder';
import { profileText } from './profile-text';
import { recipeFor, type Recipe } from './recipes';
import { readLedger } from './refresh/ledger';
import { scan } from './scan';
import { surveyOf } from './scan/survey';
import { described, enriched, scanned } from './sources';

/** For a file that a sparse checkout leaves out. */
const TYPICAL_BYTES = 4000;

export interface InitRequest {
  readonly path: string;
  readonly refresh: boolean;
  readonly useModel: boolean;
  readonly org: OrgPolicy | undefined;
  readonly enrichers: readonly ProfileEnricher[];
}

export interface InitOutcome {
  readonly profile: Profile;
  readonly wasRefreshed: boolean;
  /** Set when there was no config. */
  readonly starterConfig?: string;
  /** What the model did, unless it failed or was not to be used. */
  readonly modelNote?: string;
  readonly recipe: Recipe;
}

async function forgeOf(git: Git, { env }: Runtime): Promise<ForgeType | undefined> {
  // Prints the address of the branch's remote, else origin's, and connects to nothing.
  const remoteUrl = await git.text(['ls-remote', '--get-url']).catch(onGitError(() => undefined));
  return locateOnForge({ env, remoteUrl })?.type;
}

async function warnIfIgnored(git: Git, root: string, runtime: Runtime): Promise<void> {
  const isIgnored = await git.text(['check-ignore', join(root, PROFILE_PATH)]).catch(onGitError(() => ''));
  if (isIgnored) warnerOf(runtime)(`git ignores ${PROFILE_PATH}, so CI would not get it; add it with git add --force`);
}

function sizeOnDisk(path: string): number {
  try {
    return lstatSync(path).size;
  } catch {
    return TYPICAL_BYTES;
  }
}

async function profileToRefresh(root: string, refresh: boolean): Promise<string | undefined> {
  const text = await existingProfile(root);
  if (text === undefined || refresh) return text;
  throw new ReviewError('usage', `${PROFILE_PATH} exists; pass --refresh to update it and keep your edits`);
}

/** Whatever can refuse does so before the model is paid, and nothing is written before the end. */
export async function initialize(request: InitRequest, runtime: Runtime): Promise<InitOutcome> {
  const { path, refresh, useModel, org, enrichers } = request;
  const { operator, env, signal, version } = runtime;
  const [{ root, hasWorkTree, git }, checkout] = await Promise.all([
    locateRepository(path, env),
    openCheckout(path, env),
  ]);
  if (!hasWorkTree) throw new ReviewError('usage', `${showPath(root)} has no work tree; run pragent init in a clone`);
  const before = await profileToRefresh(root, refresh);
  const earlier = before === undefined ? undefined : { profile: parseProfile(before), ledger: readLedger(before) };
  const layered = useModel ? policyOf(operator, org, await readConfig(workTree(root))) : undefined;

  const repository = await checkout.openChange({ uncommitted: true, signal });
  try {
    const [survey, forge] = await Promise.all([surveyOf(repository.head), forgeOf(git, runtime)]);
    const sizeOf = (file: string) => sizeOnDisk(join(root, file));
    const facts = await scan(survey, { forge, sizeOf, warn: warnerOf(runtime) });
    const known = await enriched(scanned(facts), enrichers, { root, paths: survey.paths }, runtime);
    const { note: modelNote, ...found } = layered
      ? await described(known, { scan: facts, repository, layered, earlier }, runtime)
      : { ...known, note: undefined };
    const recipe = await recipeFor(survey, forge);

    const stamp = { generated_at: new Date().toISOString().replace(/\.\d+/, ''), generator: `pragent ${version}` };
    // Read again, since someone may have edited it while the model ran.
    const text = profileText(found, stamp, await profileToRefresh(root, refresh));
    const profile = parseProfile(text);
    signal.throwIfAborted();
    await writeProfile(root, text);
    const starterConfig = (await ensureConfig(root)) ? STARTER_PATH : undefined;
    await warnIfIgnored(git, root, runtime);
    return { profile, wasRefreshed: before !== undefined, starterConfig, modelNote, recipe };
  } finally {
    await repository.close();
  }
}
