import {
  aDuration,
  firstSet,
  readSetting,
  readVariable,
  wholeNumber,
  type Environment,
  type RunLimits,
} from '@pragent/domain';
import { modelSecrets, readModelConnection, type ModelConnection } from '../harness';

/** As they were typed. */
export interface RunFlags {
  readonly model?: string;
  readonly timeout?: string;
  readonly concurrency?: string;
  readonly maxTurns?: string;
  readonly contextLimit?: string;
}

/** How runs are made, as the operator's flags and variables say. A repository has no say in these. */
export interface RunSettings {
  readonly connection: ModelConnection | undefined;
  readonly limits: RunLimits;
  readonly contextLimit: number | undefined;
  readonly retryDelayMs: number;
  readonly stallMs: number;
}

export function readRunSettings(flags: RunFlags, env: Environment): RunSettings {
  const contextLimit = readSetting('context-limit', flags.contextLimit, env, wholeNumber(0));
  return {
    limits: {
      timeoutMs: readSetting('timeout', flags.timeout, env, aDuration) ?? 600_000,
      concurrency: readSetting('concurrency', flags.concurrency, env, wholeNumber(1)) ?? 4,
      maxSteps: readSetting('max-turns', flags.maxTurns, env, wholeNumber(1)) ?? 20,
    },
    contextLimit: contextLimit === 0 ? undefined : contextLimit,
    retryDelayMs: readSetting('retry-delay', undefined, env, aDuration) ?? 5000,
    stallMs: readSetting('stall-timeout', undefined, env, aDuration) ?? 180_000,
    connection: readModelConnection(env, flags),
  };
}

/** Every credential that pragent can be given, in use or not. */
export function knownSecrets(env: Environment): string[] {
  const tokens = ['GITHUB_TOKEN', 'GITLAB_TOKEN', 'GITEA_TOKEN', 'CI_JOB_TOKEN'].map((name) => firstSet(env, name));
  const own = ['RESULT_TOKEN', 'STATE_KEY'].map((suffix) => readVariable(env, suffix));
  return [...modelSecrets(env), ...[...tokens, ...own].flatMap((variable) => variable?.value ?? [])];
}
