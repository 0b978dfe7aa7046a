import { createHash, randomUUID } from 'node:crypto';
import { mkdir, utimes } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { CacheLease, RepositoryCache } from '@pragent/application';
import { messageOf, ReviewError, type GitRemote } from '@pragent/domain';
import { ensureCommits, formatOfCommits, type PullRequestCommits } from './ensure-commits';
import type { Environment } from './git-process';
import { READ_LIMITS } from './limits';
import { createPrivateDirectory, type PrivateDirectory } from './private-directory';
import { openShelf, type Shelf } from './repository-cache-shelf';
import { HEARTBEAT_MS, leaseName, sizeKeeper } from './repository-cache-size';

export interface CacheOptions {
  /** Several processes may share it. Its file system must have hard links. */
  readonly dir: string;
  /** Repositories in use are kept even beyond it. */
  readonly maxBytes: number;
  readonly env: Environment;
}

export interface LeaseRequest extends PullRequestCommits {
  /** Names the repository, on whichever forge. Any text. */
  readonly key: string;
  readonly remote: GitRemote;
  readonly signal: AbortSignal;
}

/**
 * Keeps a shelf of packs for each repository. A lease is a bare repository of its own, made of hard links to them, and
 * git only ever writes there. Packs never change, so nothing needs a lock: a killed fetch spoils only its lease, and
 * deleting from a shelf takes nothing from a reader.
 */
export async function openRepositoryCache({ dir, maxBytes, env }: CacheOptions): Promise<RepositoryCache> {
  const folders = { shelves: resolve(dir, 'repositories'), leases: resolve(dir, 'leases') };
  const unusable = (cause: unknown): never => {
    if (!(cause as NodeJS.ErrnoException).syscall) throw cause;
    const fix = 'give data_dir a writable folder with free space, on a file system with hard links';
    throw new ReviewError('diff_failed', `cannot use the repository cache (${messageOf(cause)}); ${fix}`, { cause });
  };
  await Promise.all(Object.values(folders).map((path) => mkdir(path, { recursive: true }))).catch(unusable);

  const shelves = new Map<string, Shelf>();
  const firstFetches = new Map<string, Promise<unknown>>();
  const size = sizeKeeper(folders, maxBytes);
  await size.trim();

  async function fill(shelf: Shelf, directory: PrivateDirectory, request: LeaseRequest): Promise<void> {
    const { remote, signal } = request;
    const loan = await shelf.lendTo(directory, remote.headRef);
    const access = { remote, env, signal, stallSeconds: READ_LIMITS.stallSeconds };
    await ensureCommits(directory, access, request, loan.nearby);
    size.grewBy(await loan.shelve([request.headId, request.baseId, request.targetId], signal));
  }

  /** The first fetch is the large one, so the other jobs of this process wait for it instead of repeating it. */
  async function fillInTurn(name: string, directory: PrivateDirectory, request: LeaseRequest): Promise<void> {
    const shelf = shelves.get(name) ?? openShelf(join(folders.shelves, name));
    shelves.set(name, shelf);
    if (!(await shelf.isEmpty())) return fill(shelf, directory, request);

    const first = firstFetches.get(name);
    if (first) {
      await settledOrAborted(first, request.signal);
      return fillInTurn(name, directory, request);
    }
    const filling = fill(shelf, directory, request).finally(() => firstFetches.delete(name));
    firstFetches.set(name, filling);
    return filling;
  }

  async function lease(request: LeaseRequest): Promise<CacheLease> {
    const format = formatOfCommits(request);
    const name = createHash('sha256').update(`${format} ${request.key}`).digest('hex').slice(0, 32);
    const path = join(folders.leases, leaseName(name, randomUUID()));
    const directory = await createPrivateDirectory({ format }, env, path);
    const heartbeat = setInterval(() => void utimes(path, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
    heartbeat.unref();

    async function release(): Promise<void> {
      clearInterval(heartbeat);
      // What cannot be removed now is swept once its heartbeat is old.
      await directory.remove().catch(() => undefined);
      await size.trim();
    }

    try {
      await fillInTurn(name, directory, request);
      return { path, release };
    } catch (error) {
      await release();
      return unusable(error);
    }
  }

  return { lease };
}

async function settledOrAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  await new Promise<void>((wake) => {
    const done = () => {
      signal.removeEventListener('abort', done);
      wake();
    };
    signal.addEventListener('abort', done);
    work.then(done, done);
  });
  signal.throwIfAborted();
}
