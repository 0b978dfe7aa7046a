import { createReadStream } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { RunHistory } from '@pragent/application';
import {
  firstSet,
  messageOf,
  readSetting,
  readVariable,
  ReviewError,
  usageError,
  wholeNumber,
  type Environment,
} from '@pragent/domain';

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

/** A record takes a few kilobytes. Past this length, a file without line ends is not held in memory. */
const LONGEST_LINE = 1024 * 1024;

export function unreadable(path: string, cause: unknown): ReviewError {
  const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
  const problem = missing ? `${path} does not exist` : `cannot read ${path} (${messageOf(cause)})`;
  return usageError(`${problem}; name a ${RECORDS_FILE}, or a folder that has some below it`, { cause });
}

/** Many lines at a time, since an `await` for each is slow. */
export async function* linesOf(file: string, signal?: AbortSignal): AsyncGenerator<string[]> {
  const chunks: AsyncIterable<string> = createReadStream(file, { encoding: 'utf8', signal });
  let unfinished = '';
  try {
    for await (const chunk of chunks) {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop()?.slice(0, LONGEST_LINE) ?? '';
      yield lines;
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  yield [unfinished];
}
