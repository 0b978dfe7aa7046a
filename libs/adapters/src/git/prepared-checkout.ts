import { realpath } from 'node:fs/promises';
import { messageOf, ReviewError, showPath, type Environment, type OpenRepository } from '@pragent/domain';
import type { Range } from './diff';
import { onGitError } from './git-process';
import { openRepository, orRemove } from './open-repository';
import { createPrivateDirectory, formatOf, type PrivateDirectory } from './private-directory';
import { readerOf, type ReadLimits } from './tree';
import { findCheckout, readHead, type UntrustedCheckout } from './untrusted-checkout';

interface PreparedCheckout {
  /** The top of a work tree whose HEAD is `head`. */
  readonly path: string;
  /** Full commit ids. */
  readonly base: string;
  readonly head: string;
  readonly env: Environment;
  readonly signal: AbortSignal;
}

const SIDES = ['base', 'head'] as const;

async function checkoutAt(path: string): Promise<UntrustedCheckout> {
  const checkout = await findCheckout(path);
  if (checkout?.root === undefined) {
    const message = `${showPath(path) || '""'} is not a readable git work tree; give --repo-path the top of a clone`;
    throw new ReviewError('checkout_missing', message);
  }
  if (checkout.root !== (await realpath(path))) {
    const message = `${showPath(path)} is not the top of its work tree; give --repo-path ${showPath(checkout.root)}`;
    throw new ReviewError('checkout_missing', message);
  }
  return checkout;
}

async function checkCommits({ git, format }: PrivateDirectory, range: Range, signal: AbortSignal): Promise<void> {
  const input = `${range.base}\n${range.head}\n`;
  const types = (await git.text(['cat-file', '--batch-check=%(objecttype)'], { input, signal })).split('\n');
  const missing = SIDES.find((side, index) => types[index] !== 'commit' || formatOf([range[side]]) !== format);
  if (missing) {
    const message = `the ${missing} ${range[missing]} is not a commit in the checkout; fetch it before pragent starts`;
    throw new ReviewError('commit_missing', message);
  }
}

/** Compares two commits of a checkout that someone else prepared, as they are. Fetches nothing, and writes nothing. */
export async function openPreparedCheckout(
  { path, base, head, env, signal }: PreparedCheckout,
  limits?: Partial<ReadLimits>,
): Promise<OpenRepository> {
  const range = { base: base.toLowerCase(), head: head.toLowerCase() };
  const loose = SIDES.find((side) => !formatOf([range[side]]));
  if (loose) throw new ReviewError('usage', `--${loose} is not a full commit id; give all 40 or 64 hex digits`);

  const checkout = await checkoutAt(path);
  const directory = await createPrivateDirectory(checkout, env).catch((cause: unknown) => {
    if (cause instanceof ReviewError) throw cause;
    const message = `the checkout cannot be read (${messageOf(cause)}); let this user read its .git folder`;
    throw new ReviewError('checkout_missing', message, { cause });
  });
  return orRemove(directory, async () => {
    await checkCommits(directory, range, signal);
    const actual = await readHead(checkout, directory, signal).catch(
      onGitError(({ reason }) => `unreadable (${reason})`),
    );
    if (actual !== range.head) {
      const message = `the checkout's HEAD is ${actual}, not the head; run \`git checkout --detach ${range.head}\` there`;
      throw new ReviewError('head_mismatch', message);
    }
    const ends = { baseName: range.base, baseId: range.base, headId: range.head };
    return openRepository(readerOf(directory, limits), ends, signal);
  });
}
