import type { GitRemote, PullRequestRepository } from '@pragent/domain';
import { absent, ensureCommits, formatOfCommits, type PullRequestCommits } from './ensure-commits';
import { onGitError, type Environment } from './git-process';
import { READ_LIMITS, type ReadLimits } from './limits';
import { objectLoader } from './object-reader';
import { createPrivateDirectory, type PrivateDirectory } from './private-directory';
import { readSnapshots } from './read-snapshots';
import { snapshotOf } from './snapshot';
import { findCheckout, readHead, type UntrustedCheckout } from './untrusted-checkout';

export interface PullRequestCheckout extends PullRequestCommits {
  readonly remote: GitRemote;
  /** Any folder. If it lies in a work tree, or is a bare repository named `NAME.git`, those objects are borrowed. */
  readonly checkoutPath?: string;
  readonly env: Environment;
  /** Stops the opening and the diff, but not the reading of files. */
  readonly signal: AbortSignal;
}

/** Looking for an object that does not exist makes git open every pack and every alternate. */
const unknownId = ({ format }: PrivateDirectory) => '1'.repeat(format === 'sha1' ? 40 : 64);

/** Borrowing only saves a download, so a checkout that we cannot read, or that git complains about, is passed over. */
async function borrowFrom(checkout: UntrustedCheckout, { baseId, headId, targetId, env, signal }: PullRequestCheckout) {
  const directory = await createPrivateDirectory(checkout, env).catch(() => undefined);
  if (!directory) return undefined;
  const unknown = unknownId(directory);
  try {
    // The usual case, and every review of the server, is settled by this one process.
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
  limitsGiven?: Partial<ReadLimits>,
): Promise<PullRequestRepository> {
  const { remote, baseId, headId, targetId, checkoutPath, env, signal } = source;
  const limits = { ...READ_LIMITS, ...limitsGiven };
  const format = formatOfCommits(source);

  const checkout = checkoutPath === undefined ? undefined : await findCheckout(checkoutPath);
  const loan = checkout?.format === format ? await borrowFrom(checkout, source) : undefined;
  const directory = loan?.directory ?? (await createPrivateDirectory({ format }, env));
  const load = objectLoader(directory.git);

  try {
    const access = { remote, env, signal, stallSeconds: limits.stallSeconds };
    if (!loan?.isComplete) await ensureCommits(directory, access, source, loan?.nearby ?? []);
    return {
      ...readSnapshots(directory, { base: baseId, head: headId }, limits, signal, load),
      baseName: source.targetBranch,
      baseId,
      headId,
      uncommitted: false,
      target: snapshotOf({ directory, load, limits }, targetId),
      checkoutRoot: checkout?.root,
      close: () => directory.remove(),
    };
  } catch (error) {
    await directory.remove();
    throw error;
  }
}
