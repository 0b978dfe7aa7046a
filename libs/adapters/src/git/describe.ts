import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { STALE_AFTER_COMMITS, type Profile } from '@pragent/domain';
import type { Environment } from './git-process';
import { locateRepository, OFFLINE } from './locate-repository';

const TIMEOUT_MS = 2000;

/** Counts no further than it takes to call the profile stale. It only feeds a warning, so it never rejects. */
export async function commitsSinceProfile(
  root: string,
  { generated_at: since }: Profile,
  env: Environment,
): Promise<number | undefined> {
  if (since === undefined) return undefined;
  const count = ['rev-list', '--count', `--max-count=${STALE_AFTER_COMMITS + 1}`];
  try {
    const { git } = await locateRepository(root, env);
    const args = [...count, `--since=${new Date(since).toISOString()}`, 'HEAD', '--'];
    return Number(await git.text(args, { env: OFFLINE, signal: AbortSignal.timeout(TIMEOUT_MS) }));
  } catch {
    return undefined;
  }
}

/** What a git command prints, under the user's own configuration. `undefined` if it fails. */
export const askGit = (env: Environment, ...args: string[]): Promise<string | undefined> =>
  promisify(execFile)('git', args, { env }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );
