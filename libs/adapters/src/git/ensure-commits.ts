import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ReviewError } from '@pragent/domain';
import { fetchRemote, type RemoteAccess } from './fetch-remote';
import { onGitError, type RunOptions } from './git-process';
import { formatOf, type ObjectFormat, type PrivateDirectory } from './private-directory';

export interface PullRequestCommits {
  /** The merge base. */
  readonly baseId: string;
  readonly headId: string;
  /** The tip of `targetBranch`. */
  readonly targetId: string;
  readonly targetBranch: string;
}

export function formatOfCommits({ baseId, headId, targetId }: PullRequestCommits): ObjectFormat {
  const format = formatOf([baseId, headId, targetId]);
  if (format) return format;
  const message = "the forge did not name the pull request's commits by full ids; run the review again";
  throw new ReviewError('commit_missing', message);
}

/** The last is git's number for all of history. */
const DEPTHS = [16, 256, 2 ** 31 - 1];

/** Those of `ids` that do not exist. Rejects with a `GitError` unless all the others are whole. */
export async function absent(
  { git }: PrivateDirectory,
  ids: readonly string[],
  options: RunOptions,
): Promise<string[]> {
  const args = ['rev-list', '--objects', '--no-object-names', '--no-walk', '--ignore-missing'];
  const listed = await git.output([...args, ...ids.map((id) => `${id}^{commit}`), '--'], options);
  return ids.filter((id) => !listed.includes(id));
}

/** Those of `ids` that are missing, or lack a tree or a file, as in a partial clone. */
export async function incomplete(
  directory: PrivateDirectory,
  ids: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  if (ids.length === 0) return [];
  const oneByOne = async () => (await Promise.all(ids.map((id) => incomplete(directory, [id], signal)))).flat();
  return absent(directory, ids, { signal }).catch(onGitError(() => (ids.length === 1 ? [...ids] : oneByOne())));
}

/** Makes a fetch tell the server that we have these snapshots and none of their history, so that it sends the rest. */
async function declareSnapshots({ path }: PrivateDirectory, ids: readonly string[]): Promise<void> {
  await Promise.all([
    writeFile(join(path, 'shallow'), ids.map((id) => `${id}\n`).join('')),
    ...ids.map((id, index) => writeFile(join(path, `refs/have-${index}`), `${id}\n`)),
  ]);
}

/**
 * Fetches what `directory` lacks of the three snapshots. `nearby` are further commits that it may have, and whose files
 * then need no download.
 */
export async function ensureCommits(
  directory: PrivateDirectory,
  access: RemoteAccess,
  { baseId, headId, targetId, targetBranch }: PullRequestCommits,
  nearby: readonly string[],
): Promise<void> {
  const { remote, signal } = access;
  const needed = [headId, baseId, targetId];
  const candidates = [...new Set([...needed, ...nearby])];
  const unusable = await incomplete(directory, candidates, signal);
  let lacking = unusable.filter((id) => needed.includes(id));
  if (lacking.length === 0) return;

  const whole = candidates.filter((id) => !unusable.includes(id));
  await declareSnapshots(directory, whole);

  let refusal = await fetchRemote(directory, access, lacking, 1);
  // Git checks that it has all it asked for before it reports success.
  if (refusal === undefined) return;
  lacking = await incomplete(directory, lacking, signal);

  // Some servers send only what a ref names. The commits then lie an unknown way behind one.
  const sources = [
    { refspec: `+${remote.headRef}:refs/fetched/head`, leadsTo: [headId, baseId] },
    { refspec: `+refs/heads/${targetBranch}:refs/fetched/target`, leadsTo: [targetId, baseId] },
  ];
  for (const depth of DEPTHS) {
    for (const { refspec, leadsTo } of sources) {
      if (!leadsTo.some((id) => lacking.includes(id))) continue;
      refusal = (await fetchRemote(directory, access, [refspec], depth)) ?? refusal;
      lacking = await incomplete(directory, lacking, signal);
    }
  }
  if (lacking.length > 0) {
    const cause = `${remote.url} did not send commit ${lacking.join(', ')} (${refusal})`;
    throw new ReviewError('commit_missing', `${cause}; a push may have replaced it, so run the review again`);
  }
}
