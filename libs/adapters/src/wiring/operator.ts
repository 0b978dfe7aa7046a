import { dirname, resolve } from 'node:path';
import {
  aDuration,
  anAmount,
  DEFAULTS_LAYER,
  firstSet,
  HOW_TO_SET_A_MODEL,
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
import { detectCi, forgeSecrets } from '../forge';
import {
  chooseOpencode,
  defaultModels,
  modelSecrets,
  readModelConnection,
  whatChoosesOpencode,
  type ModelConnection,
  type OpencodeChoice,
} from '../harness';

/** As they were typed. */
export interface OperatorFlags {
  readonly model?: string;
  readonly harness?: string;
  /** The changes come from anyone and nobody watches, so opencode is refused. */
  readonly unattended?: boolean;
  readonly local?: boolean;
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
  /** When present it takes the place of a connection, and is started in `env`. */
  readonly opencode: (OpencodeChoice & { readonly env: Environment }) | undefined;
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

/** The defaults that go with the executable's name. */
interface Defaults extends Layer {
  readonly opencodeOnLaptop?: boolean;
}

export const hasModel = ({ connection, opencode }: Operator): boolean => (connection ?? opencode) !== undefined;

function readOpencode(flags: OperatorFlags, env: Environment, defaults: readonly Defaults[]): Operator['opencode'] {
  if (flags.unattended) {
    const chosenBy = whatChoosesOpencode(flags, env);
    if (chosenBy === undefined) return undefined;
    const problem = `${chosenBy} chooses opencode, which has no sandbox, so agent mode and the server refuse it`;
    throw new ReviewError('usage', `${problem}; remove it, and ${HOW_TO_SET_A_MODEL}`);
  }
  if (flags.withoutModel) return undefined;
  const isLaptop = flags.local ?? !(detectCi(env) ?? firstSet(env, 'CI'));
  const fallback = isLaptop ? defaults.find(({ opencodeOnLaptop }) => opencodeOnLaptop)?.name : undefined;
  const choice = chooseOpencode(flags, env, fallback);
  const unusable = flags.batch ? '--batch' : (flags.maxCost ?? 'none') !== 'none' && '--max-cost';
  if (choice && unusable) throw new ReviewError('usage', `opencode cannot use ${unusable}; drop it, or set a provider`);
  return choice && { ...choice, env };
}

const everyModel = (name: string | undefined) =>
  Object.fromEntries(['triage', 'lite', 'full', 'oversized'].map((use) => [`models.${use}`, name]));

/** Shows `doctor` and `--dry-run` what is really in force. */
const opencodeLayer = ({ chosenBy, modelName }: OpencodeChoice): Layer => ({
  name: chosenBy,
  values: { ...everyModel(modelName), max_cost_usd: 'none', max_pr_cost_usd: 'none' },
});

export function readOperator(flags: OperatorFlags, env: Environment, defaults: readonly Defaults[] = []): Operator {
  const { batch = false } = flags;
  const limits = {
    timeoutMs: readSetting('timeout', flags.timeout, env, aDuration) ?? (batch ? 24 * 3_600_000 : 600_000),
    concurrency: readSetting('concurrency', flags.concurrency, env, wholeNumber(1)) ?? (batch ? 64 : 4),
    maxSteps: readSetting('max-turns', flags.maxTurns, env, wholeNumber(1)) ?? 20,
  };
  const contextLimit = readSetting('context-limit', flags.contextLimit, env, wholeNumber(0));
  const maxCost = readSetting('max-cost', flags.maxCost, env, anAmount);
  const opencode = readOpencode(flags, env, defaults);
  const connection = flags.withoutModel || opencode ? undefined : readModelConnection(env, flags);
  const models = Object.entries(defaultModels(connection?.provider)).map(
    ([use, name]) => [`models.${use}`, name] as const,
  );
  const hasModelFlag = Boolean(flags.model);
  return {
    connection,
    opencode,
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
      ...(opencode ? [opencodeLayer(opencode)] : []),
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
  const own = ['RESULT_TOKEN', 'STATE_KEY'].map((suffix) => readVariable(env, suffix));
  return [...modelSecrets(env), ...forgeSecrets(env), ...own.flatMap((variable) => variable?.value ?? [])];
}
