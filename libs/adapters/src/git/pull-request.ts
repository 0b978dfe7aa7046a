import type { GitRemote, Tree } from '@pragent/domain';
import { ensureCommits, formatOfCommits, type PullRequestCommits } from './ensure-commits';
import { onGitError, type Environment } from './git-process';
import { READ_LIMITS, type ReadLimits } from './limits';
import { objectLoader } from './object-reader';
import { createPrivateDirectory, type PrivateDirectory } from './private-directory';
import { readSnapshots, type OpenRepository } from './read-snapshots';
import { snapshotOf } from './snapshot';
import { findCheckout, readHead, type UntrustedCheckout } from './untrusted-checkout';

export interface PullRequestSource extends PullRequestCommits {
  readonly remote: GitRemote;
  /** Any folder. If it lies in a work tree, or is a bare repository named `NAME.git`, those objects are borrowed. */
  readonly checkoutPath?: string;
  readonly env: Environment;
  /** Stops the opening and the diff, but not the reading of files. */
  readonly signal: AbortSignal;
}

export type OpenPullRequest = OpenRepository & {
  /** The target branch's tip, whose config and rules govern the review. */
  readonly target: Tree;
  /** The top of the work tree that holds `checkoutPath`, whichever repository that is. */
  readonly checkoutRoot?: string;
};

/** Borrowing only saves a download, so a checkout that we cannot read, or that git complains about, is passed over. */
async function borrowFrom(checkout: UntrustedCheckout, env: Environment): Promise<PrivateDirectory | undefined> {
  const directory = await createPrivateDirectory(checkout, env).catch(() => undefined);
  // Looking for an object that does not exist makes git open every pack and every alternate.
  const input = `${'1'.repeat(checkout.format === 'sha1' ? 40 : 64)}\n`;
  try {
    await directory?.git.output(['cat-file', '--batch-check'], { input, failOnStderr: true });
    return directory;
  } catch {
    await directory?.remove();
    return undefined;
  }
}

/** Opens the commits that a forge names for a pull request. Nothing is written to the checkout. */
export async function openPullRequest(
  source: PullRequestSource,
  limitsGiven?: Partial<ReadLimits>,
): Promise<OpenPullRequest> {
  const { remote, baseId, headId, targetId, checkoutPath, env, signal } = source;
  const limits = { ...READ_LIMITS, ...limitsGiven };
  const format = formatOfCommits(source);

  const checkout = checkoutPath === undefined ? undefined : await findCheckout(checkoutPath);
  const borrowing = checkout?.format === format ? await borrowFrom(checkout, env) : undefined;
  const directory = borrowing ?? (await createPrivateDirectory({ format }, env));
  const checkedOut = async () =>
    checkout && borrowing
      ? readHead(checkout, borrowing, signal).then(
          (id) => [id],
          onGitError(() => []),
        )
      : [];

  try {
    await ensureCommits(directory, { remote, env, signal, stallSeconds: limits.stallSeconds }, source, checkedOut);
    return {
      ...readSnapshots(directory, { base: baseId, head: headId }, limits, signal),
      baseName: source.targetBranch,
      baseId,
      headId,
      uncommitted: false,
      target: snapshotOf({ directory, load: objectLoader(directory.git), limits }, targetId),
      checkoutRoot: checkout?.root,
      close: () => directory.remove(),
    };
  } catch (error) {
    await directory.remove();
    throw error;
  }
}
