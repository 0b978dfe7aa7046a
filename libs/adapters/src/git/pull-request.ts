import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { PullRequestFetch } from '@pragent/application';
import { ReviewError, type Environment, type PullRequestRepository } from '@pragent/domain';
import { fetchRemote, type RemoteAccess } from './fetch-remote';
import { onGitError, type RunOptions } from './git-process';
import { openRepository, orRemove } from './open-repository';
import { createPrivateDirectory, formatOf, type ObjectFormat, type PrivateDirectory } from './private-directory';
import { readerOf, treeAt, type ReadLimits } from './tree';
import { findCheckout, readHead, type UntrustedCheckout } from './untrusted-checkout';

interface PullRequestCheckout extends PullRequestFetch {
  /** Any folder. If it lies in a work tree, or is a bare repository named `NAME.git`, those objects are borrowed. */
  readonly checkoutPath?: string;
  /** The cache has just checked that it holds the three snapshots whole. */
  readonly isLease?: boolean;
  readonly env: Environment;
}

/** Looking for an object that does not exist makes git open every pack and every alternate. */
const unknownId = ({ format }: PrivateDirectory) => '1'.repeat(format === 'sha1' ? 40 : 64);

/** Borrowing only saves a download, so a checkout that we cannot read, or that git complains about, is passed over. */
async function borrowFrom(checkout: UntrustedCheckout, source: PullRequestCheckout) {
  const { baseId, headId, targetId, env, signal } = source;
  const directory = await createPrivateDirectory(checkout, env).catch(() => undefined);
  if (!directory) return undefined;
  if (source.isLease) return { directory, isComplete: true, nearby: [] };
  const unknown = unknownId(directory);
  try {
    // The usual case is settled by this one process.
    const missing = await absent(directory, [unknown, baseId, headId, targetId], { signal, failOnStderr: true }).catch(
      onGitError(() => undefined),
    );
    if (missing?.length === 1) return { directory, isComplete: true, nearby: [] };

    await directory.git.output(['cat-file', '--batch-check'], { input: `${unknown}\n`, failOnStderr: true });
    const checkedOut = await readHead(checkout, directory, signal).catch(onGitError(() => undefined));
    return { directory, isComplete: false, nearby: checkedOut ? [checkedOut] : [] };
  } catch {
    await directory.remove();
    return undefined;
  }
}

/** Opens the commits that a forge names for a pull request. Nothing is written to the checkout. */
export async function openPullRequest(
  source: PullRequestCheckout,
  limits?: Partial<ReadLimits>,
): Promise<PullRequestRepository> {
  const { remote, baseId, headId, targetId, checkoutPath, env, signal } = source;
  const format = formatOfCommits(source);

  const checkout = checkoutPath === undefined ? undefined : await findCheckout(checkoutPath);
  const borrowed = checkout?.format === format ? await borrowFrom(checkout, source) : undefined;
  const directory = borrowed?.directory ?? (await createPrivateDirectory({ format }, env));
  const reader = readerOf(directory, limits);

  return orRemove(directory, async () => {
    const access = { remote, env, signal, stallSeconds: reader.limits.stallSeconds };
    if (!borrowed?.isComplete) await ensureCommits(directory, access, source, borrowed?.nearby ?? []);
    return {
      ...openRepository(reader, { baseName: source.targetBranch, baseId, headId }, signal),
      target: treeAt(reader, targetId),
      checkoutRoot: checkout?.root,
    };
  });
}

export function formatOfCommits({ baseId, headId, targetId }: PullRequestFetch): ObjectFormat {
  const format = formatOf([baseId, headId, targetId]);
  if (format) return format;
  const message = "the forge did not name the pull request's commits by full ids; run the review again";
  throw new ReviewError('commit_missing', message);
}

/** The last is git's number for all of history. */
const DEPTHS = [16, 256, 2 ** 31 - 1];

/** Those of `ids` that do not exist. Rejects with a `GitError` unless all the others are whole. */
async function absent({ git }: PrivateDirectory, ids: readonly string[], options: RunOptions): Promise<string[]> {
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
  { baseId, headId, targetId, targetBranch }: PullRequestFetch,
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
