import { readSetting, readVariable, ReviewError, trueOrFalse, type Environment, type Form } from '@pragent/domain';
import { hasSufficientKey } from './model-connection';

const HARNESSES = ['pi', 'opencode'] as const;

const aHarness: Form<(typeof HARNESSES)[number]> = {
  expected: HARNESSES.join(' or '),
  parse: (text) => HARNESSES.find((name) => name === text),
};

/** The review is left to the user's own opencode. */
export interface OpencodeChoice {
  /** The flag, variable or default that chose it. */
  readonly chosenBy: string;
  /** As `provider/model`. */
  readonly model: string | undefined;
  /** What results call the model, which opencode does not name when the choice is its own. */
  readonly modelName: string;
  /** A variable that names a model, which only `--model` can do here. */
  readonly ignored: string | undefined;
}

interface HarnessFlags {
  readonly harness?: string;
  readonly model?: string;
}

/** `fallback` names the defaults, if any, by which opencode serves when no provider is set. */
export function chooseOpencode(
  flags: HarnessFlags,
  env: Environment,
  fallback: string | undefined,
): OpencodeChoice | undefined {
  const chosenBy = whatChoosesOpencode(flags, env, fallback);
  if (chosenBy === undefined) return undefined;
  const model = flags.model?.trim() === '' ? undefined : flags.model?.trim();
  if (model !== undefined && !/^[^/\s]+\/\S+$/.test(model)) {
    const fix = 'write it as provider/model, as `opencode models` lists them';
    throw new ReviewError('usage', `opencode cannot use --model=${JSON.stringify(model)}; ${fix}`);
  }
  return {
    chosenBy,
    model,
    modelName: model ?? 'opencode',
    ignored: readVariable(env, 'MODEL', 'OPENCODE_MODEL')?.name,
  };
}

export function whatChoosesOpencode(
  { harness }: HarnessFlags,
  env: Environment,
  fallback?: string,
): string | undefined {
  const named = readSetting('harness', harness, env, aHarness);
  if (named === 'pi') return undefined;
  if (named) return harness === undefined ? readVariable(env, 'HARNESS')?.name : '--harness opencode';

  const optsIn = readSetting('use-opencode-config', undefined, env, trueOrFalse);
  const provider =
    readVariable(env, 'PROVIDER', 'OPENCODE_PROVIDER') ?? readVariable(env, 'BASE_URL', 'OPENCODE_BASE_URL');
  if (provider) return undefined;
  if (optsIn) return readVariable(env, 'USE_OPENCODE_CONFIG')?.name;
  // A key that is there for other tools does not count.
  return hasSufficientKey(env) ? undefined : fallback;
}
