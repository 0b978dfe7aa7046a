import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { RunHistory } from '@pragent/application';
import { firstSet, readSetting, readVariable, wholeNumber, type Environment } from '@pragent/domain';

export const RECORDS_FILE = 'runs.jsonl';
export const BUNDLES_FOLDER = 'bundles';

const KEEP_DAYS = 30;

export function namedRunsFolder(flag: string | undefined, env: Environment): string | undefined {
  const named = firstSet({ flag }, 'flag') ?? readVariable(env, 'RUNS_DIR');
  return named && resolve(named.value);
}

/** That of `--runs-dir`, else its variable's, else `pragent` under the user's state folder. */
export function runsFolder(flag: string | undefined, env: Environment): string {
  const state = firstSet(env, 'XDG_STATE_HOME', 'LOCALAPPDATA')?.value ?? join(homedir(), '.local/state');
  return namedRunsFolder(flag, env) ?? join(state, 'pragent');
}

export const historyIn = (folder: string, env: Environment, keepDays = KEEP_DAYS): RunHistory => ({
  folder,
  keepDays: readSetting('runs-keep-days', undefined, env, wholeNumber(0)) ?? keepDays,
});
