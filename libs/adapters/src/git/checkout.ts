import { ReviewError, showPath, type ChangeRequest, type Checkout, type OpenRepository } from '@pragent/domain';
import type { Environment } from './git-process';
import { READ_LIMITS, type ReadLimits } from './limits';
import { locateRepository, type LocalRepository } from './locate-repository';
import { completeSnapshots } from './partial-clone';
import { createPrivateDirectory, type PrivateDirectory } from './private-directory';
import { readSnapshots } from './read-snapshots';
import { findDefaultBase, findMergeBase, findRevision, noDefaultBase, unknownRevision } from './revisions';
import { hasUncommittedWork, snapshotWorkTree } from './uncommitted-work';

type Ends = Pick<OpenRepository, 'baseName' | 'baseId' | 'headId'>;

function checkRequest({ hasWorkTree, root }: LocalRepository, { uncommitted, head = 'HEAD' }: ChangeRequest): void {
  if (uncommitted && head !== 'HEAD') {
    throw new ReviewError('usage', 'uncommitted work always sits on HEAD; drop --head or --uncommitted');
  }
  if (uncommitted && !hasWorkTree) {
    throw new ReviewError('checkout_missing', `${showPath(root)} has no work tree; drop --uncommitted`);
  }
}

async function findEnds({ git }: LocalRepository, directory: PrivateDirectory, request: ChangeRequest): Promise<Ends> {
  const { uncommitted, signal, head: headName = 'HEAD' } = request;
  const baseName = request.base ?? (uncommitted ? 'HEAD' : undefined);
  const [base, head] = await Promise.all([
    baseName === undefined ? findDefaultBase(git, signal) : findRevision(git, baseName, signal),
    findRevision(git, headName, signal),
  ]);

  if (!head && headName !== 'HEAD') throw unknownRevision('head', headName, directory.shallow);
  if (!head && uncommitted && baseName === 'HEAD') {
    const emptyTree = await directory.writeObject('tree', Buffer.alloc(0));
    return { baseName, baseId: emptyTree, headId: emptyTree };
  }
  if (!head) {
    const fix = uncommitted ? 'drop --base' : 'commit first, or pass --uncommitted';
    throw new ReviewError('commit_missing', `this branch has no commits yet; ${fix}`);
  }
  if (!base) {
    throw baseName === undefined
      ? noDefaultBase(directory.shallow)
      : unknownRevision('base', baseName, directory.shallow);
  }
  const baseId = request.exact ? base.id : await findMergeBase(directory, base, head, signal);
  return { baseName: base.name, baseId, headId: head.id };
}

/** Finds the repository that holds the folder `path`. */
export async function openCheckout(path: string, env: Environment, limits?: Partial<ReadLimits>): Promise<Checkout> {
  const repository = await locateRepository(path, env);

  async function openChange(request: ChangeRequest): Promise<OpenRepository> {
    checkRequest(repository, request);
    const { uncommitted, signal } = request;
    const directory = await createPrivateDirectory(repository, env);
    try {
      const ends = await findEnds(repository, directory, request);
      const head = uncommitted ? await snapshotWorkTree(repository, directory, signal) : ends.headId;
      const range = { base: ends.baseId, head };
      await completeSnapshots(repository, directory, range, signal);
      const snapshots = readSnapshots(directory, range, { ...READ_LIMITS, ...limits }, signal);
      return { ...ends, ...snapshots, uncommitted, close: () => directory.remove() };
    } catch (error) {
      await directory.remove();
      throw error;
    }
  }

  return { root: repository.root, openChange, hasUncommittedWork: () => hasUncommittedWork(repository) };
}
