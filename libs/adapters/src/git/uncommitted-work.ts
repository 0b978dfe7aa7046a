import { copyFile, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { ReviewError } from '@pragent/domain';
import { onGitError, withSettings } from './git-process';
import { OFFLINE, type LocalRepository } from './locate-repository';
import { unlessMissing, type PrivateDirectory } from './private-directory';

const WITHOUT_SIDE_EFFECTS = withSettings({
  'core.fsmonitor': '',
  'core.hooksPath': '/dev/null',
  'core.splitIndex': 'false',
  'core.safecrlf': 'false',
});

async function copyIndex(from: string, to: string): Promise<void> {
  const original = await stat(from).catch(unlessMissing);
  if (!original) return;
  await copyFile(from, to);
  // Git rereads files that are as new as the index. A copy dated now would hide an edit made just after `git add`.
  const seconds = Math.floor(original.mtimeMs / 1000);
  await utimes(to, seconds, seconds);
}

/**
 * Stores the work tree as a tree in the private directory, and returns its id. This needs the user's configuration:
 * line endings, filters and ignore rules decide what a commit would hold.
 */
export async function snapshotWorkTree(
  { git, gitDir }: LocalRepository,
  directory: PrivateDirectory,
  signal: AbortSignal,
): Promise<string> {
  const env = { GIT_INDEX_FILE: join(directory.path, 'work-index'), GIT_OBJECT_DIRECTORY: directory.objectsDir };
  const run = (...args: string[]) =>
    git.text([...WITHOUT_SIDE_EFFECTS, ...args], { env, signal }).catch(
      onGitError((cause) => {
        const message = `git cannot read the uncommitted work (${cause.reason}); fix or ignore that path, or commit first`;
        throw new ReviewError('diff_failed', message, { cause });
      }),
    );

  await copyIndex(join(gitDir, 'index'), env.GIT_INDEX_FILE);
  await run('add', '--all', '--sparse');
  return run('write-tree', '--missing-ok');
}

export async function hasUncommittedWork({ git, hasWorkTree }: LocalRepository): Promise<boolean> {
  if (!hasWorkTree) return false;
  const status = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty', '--no-renames'];
  return (await git.output([...WITHOUT_SIDE_EFFECTS, ...status], { env: OFFLINE })).length > 0;
}
