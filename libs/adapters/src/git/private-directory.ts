import { createHash, randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { deflateSync } from 'node:zlib';
import { LIMITS, messageOf, ReviewError, type Environment } from '@pragent/domain';
import { removeOnExit, unlessMissing } from '../system/files';
import { gitIn, type Git } from './git-process';

export type ObjectFormat = 'sha1' | 'sha256';

/** Where a repository keeps its objects. */
export interface ObjectStore {
  /** The git directory that holds `objects` and `shallow`. */
  readonly commonDir: string;
  readonly format: ObjectFormat;
}

/** An empty, bare repository that borrows another's objects, and none of its refs, configuration or attributes. */
export interface PrivateDirectory {
  readonly path: string;
  readonly objectsDir: string;
  readonly format: ObjectFormat;
  /** The borrowed history is cut off. */
  readonly shallow: boolean;
  readonly git: Git;
  /** Returns the object's id. */
  writeObject(type: 'blob' | 'tree', content: Buffer): Promise<string>;
  removeObject(id: string): Promise<void>;
  /** Ends every process of `git`, and deletes the directory. */
  remove(): Promise<void>;
}

/** The format of these object ids, if all are spelled in full and in the same one. */
export function formatOf(ids: readonly string[]): ObjectFormat | undefined {
  if (ids.every((id) => /^[0-9a-f]{40}$/.test(id))) return 'sha1';
  return ids.every((id) => /^[0-9a-f]{64}$/.test(id)) ? 'sha256' : undefined;
}

export const configFor = (format: ObjectFormat): string => `[core]
  repositoryFormatVersion = 1
  bare = true
  attributesFile = /dev/null
  bigFileThreshold = ${LIMITS.fileBytes}
[extensions]
  objectFormat = ${format}
`;

/** Nothing else is inherited: many variables change what git shows, and HOME leads to more settings. */
const isolatedEnv = (env: Environment, path: string): Environment => ({
  PATH: env.PATH,
  LC_ALL: 'C',
  GIT_DIR: path,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_ATTR_NOSYSTEM: '1',
});

const quoted = (path: string): string => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** The store's own alternates come first, so that our link does not push a long chain past git's depth limit. */
async function alternatesFor(objectsDir: string): Promise<string> {
  const own = (await readFile(join(objectsDir, 'info/alternates'), 'utf8').catch(unlessMissing)) ?? '';
  const borrowed = own.split('\n').filter((line) => /^[^#"]/.test(line));
  return [...borrowed, '.'].map((path) => `${quoted(resolve(objectsDir, path))}\n`).join('');
}

/**
 * Without a `commonDir` it borrows nothing. It lies under TMPDIR and ends with this process, unless the caller names a
 * new folder as `place`, and so takes on the cleaning up after a crash.
 */
export async function createPrivateDirectory(
  store: Pick<ObjectStore, 'format'> & Partial<ObjectStore>,
  env: Environment,
  place?: string,
): Promise<PrivateDirectory> {
  const cannotWrite = (cause: unknown): never => {
    const fix = place ? 'check the free space and the rights of data_dir' : 'set TMPDIR to a folder with free space';
    throw new ReviewError('diff_failed', `cannot write to a temporary folder (${messageOf(cause)}); ${fix}`, { cause });
  };

  const [shallow, alternates] = store.commonDir
    ? await Promise.all([
        readFile(join(store.commonDir, 'shallow')).catch(unlessMissing),
        alternatesFor(join(store.commonDir, 'objects')),
      ])
    : [undefined, ''];
  const path = place ?? (await mkdtemp(join(resolve(env.TMPDIR || tmpdir()), 'pragent-git-')).catch(cannotWrite));
  const cancelRemoval = place ? undefined : removeOnExit(path);
  const objectsDir = join(path, 'objects');
  const objectPath = (id: string) => join(objectsDir, id.slice(0, 2), id.slice(2));
  const git = gitIn(path, isolatedEnv(env, path));

  async function remove(): Promise<void> {
    await git.close();
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
    cancelRemoval?.();
  }

  async function writeAtomically(target: string, content: Buffer): Promise<void> {
    const draft = join(path, randomUUID());
    await writeFile(draft, content);
    await mkdir(dirname(target), { recursive: true });
    await rename(draft, target);
  }

  async function writeObject(type: 'blob' | 'tree', content: Buffer): Promise<string> {
    const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
    const id = createHash(store.format).update(object).digest('hex');
    await writeAtomically(objectPath(id), deflateSync(object, { level: 0 })).catch(cannotWrite);
    return id;
  }

  try {
    await mkdir(join(objectsDir, 'info'), { recursive: true });
    await Promise.all([
      mkdir(join(path, 'refs')),
      writeFile(join(path, 'HEAD'), 'ref: refs/heads/none\n'),
      writeFile(join(path, 'config'), configFor(store.format)),
      writeFile(join(objectsDir, 'info/alternates'), alternates),
      // TMPDIR may lie inside the work tree.
      writeFile(join(path, '.gitignore'), '*\n'),
      shallow && writeFile(join(path, 'shallow'), shallow),
    ]);
  } catch (error) {
    await remove();
    cannotWrite(error);
  }

  return {
    path,
    objectsDir,
    format: store.format,
    shallow: shallow !== undefined,
    git,
    writeObject,
    removeObject: (id) => rm(objectPath(id), { force: true }),
    remove,
  };
}

/**
 * Writes a flat tree that names each blob by its position, after `prefix`. Handing git such a tree picks exactly these
 * blobs, and leaves no file name to quote, match, parse or attach an attribute to.
 */
export function writeNumberedTree(
  directory: PrivateDirectory,
  blobIds: readonly (string | undefined)[],
  prefix = '',
): Promise<string> {
  const digits = String(blobIds.length).length;
  const heading = (position: number) => `100644 ${prefix}${String(position).padStart(digits, '0')}\0`;
  const size = blobIds.reduce((sum, id) => (id ? sum + heading(0).length + id.length / 2 : sum), 0);

  const tree = Buffer.alloc(size);
  let offset = 0;
  blobIds.forEach((id, position) => {
    if (!id) return;
    offset += tree.write(heading(position), offset);
    offset += tree.write(id, offset, 'hex');
  });
  return directory.writeObject('tree', tree);
}
