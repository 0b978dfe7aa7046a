import { dirname, resolve } from 'node:path';
import {
  aDuration,
  anAmount,
  DEFAULTS_LAYER,
  firstSet,
  layerPolicy,
  MODEL_FLAG,
  parseOrgPolicy,
  readSetting,
  readVariable,
  ReviewError,
  wholeNumber,
  type Environment,
  type Layer,
  type LayeredPolicy,
  type RunLimits,
  type Tier,
} from '@pragent/domain';
import { diskFiles, FileError, type Files } from '@pragent/skills';
import { defaultModels, modelSecrets, readModelConnection, type ModelConnection } from '../harness';

/** As they were typed. */
export interface OperatorFlags {
  readonly model?: string;
  /** Leaves the model's variables unread. */
  readonly withoutModel?: boolean;
  readonly tier?: Tier;
  readonly maxCost?: string;
  readonly orgPolicy?: string;
  readonly timeout?: string;
  readonly concurrency?: string;
  readonly maxTurns?: string;
  readonly contextLimit?: string;
  readonly runsDir?: string;
  readonly batch?: boolean;
}

/** What the operator's flags and variables say. A repository has no say in any of it. */
export interface Operator {
  readonly connection: ModelConnection | undefined;
  readonly limits: RunLimits;
  readonly contextLimit: number | undefined;
  readonly retryDelayMs: number;
  readonly stallMs: number;
  /** Whether calls wait in the provider's batches, at half price. */
  readonly batch: boolean;
  readonly orgPolicyPath: string | undefined;
  /** The layers under the org policy, and those over everything else. */
  readonly below: readonly Layer[];
  readonly above: readonly Layer[];
}

const everyModel = (name: string | undefined) =>
  Object.fromEntries(['triage', 'lite', 'full', 'oversized'].map((use) => [`models.${use}`, name]));

export function readOperator(flags: OperatorFlags, env: Environment, defaults: readonly Layer[] = []): Operator {
  const { batch = false } = flags;
  const limits = {
    timeoutMs: readSetting('timeout', flags.timeout, env, aDuration) ?? (batch ? 24 * 3_600_000 : 600_000),
    concurrency: readSetting('concurrency', flags.concurrency, env, wholeNumber(1)) ?? (batch ? 64 : 4),
    maxSteps: readSetting('max-turns', flags.maxTurns, env, wholeNumber(1)) ?? 20,
  };
  const contextLimit = readSetting('context-limit', flags.contextLimit, env, wholeNumber(0));
  const maxCost = readSetting('max-cost', flags.maxCost, env, anAmount);
  const connection = flags.withoutModel ? undefined : readModelConnection(env, flags);
  const models = Object.entries(defaultModels(connection?.provider)).map(
    ([use, name]) => [`models.${use}`, name] as const,
  );
  const hasModelFlag = Boolean(flags.model);
  return {
    connection,
    limits,
    contextLimit: contextLimit === 0 ? undefined : contextLimit,
    retryDelayMs: readSetting('retry-delay', undefined, env, aDuration) ?? 5000,
    stallMs: readSetting('stall-timeout', undefined, env, aDuration) ?? 180_000,
    batch,
    orgPolicyPath: firstSet({ flag: flags.orgPolicy }, 'flag')?.value ?? readVariable(env, 'ORG_POLICY')?.value,
    below: [
      { name: DEFAULTS_LAYER, values: Object.fromEntries(models) },
      ...defaults,
      // The variable serves only the tiers that no config file names.
      { name: 'PRAGENT_MODEL', values: everyModel(connection?.model) },
    ],
    above: [
      { name: flags.maxCost === undefined ? 'PRAGENT_MAX_COST' : '--max-cost', values: { max_cost_usd: maxCost } },
      { name: '--tier', values: { 'tiers.force': flags.tier } },
      { name: MODEL_FLAG, values: everyModel(hasModelFlag ? connection?.model : undefined) },
    ],
  };
}

export interface OrgPolicy {
  readonly layer: Layer;
  readonly plugins: readonly string[];
  /** Its paths and packages are found from here. */
  readonly folder: string;
}

export async function readOrgPolicy(
  { orgPolicyPath: path }: Operator,
  files: Files = diskFiles,
): Promise<OrgPolicy | undefined> {
  if (path === undefined) return undefined;
  const text = await files.read(path).catch((error: unknown) => {
    throw error instanceof FileError ? new ReviewError('usage', `the org policy ${error.message}`) : error;
  });
  return { ...parseOrgPolicy(path, text), folder: dirname(resolve(path)) };
}

/** Defaults, the org policy, what the repository and its pull request say, and then variables and flags. */
export const policyOf = (
  operator: Operator,
  org: OrgPolicy | undefined,
  ...own: readonly (Layer | undefined)[]
): LayeredPolicy =>
  layerPolicy([...operator.below, org?.layer, ...own, ...operator.above].filter((layer) => layer !== undefined));

/** Every credential that pragent can be given, in use or not. */
export function knownSecrets(env: Environment): string[] {
  const tokens = ['GITHUB_TOKEN', 'GITLAB_TOKEN', 'GITEA_TOKEN', 'FORGEJO_TOKEN', 'CI_JOB_TOKEN'].map((name) =>
    firstSet(env, name),
  );
  const own = ['RESULT_TOKEN', 'STATE_KEY'].map((suffix) => readVariable(env, suffix));
  return [...modelSecrets(env), ...[...tokens, ...own].flatMap((variable) => variable?.value ?? [])];
}
