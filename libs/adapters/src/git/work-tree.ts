import { constants, type Stats } from 'node:fs';
import { lstat, open, readlink } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LIMITS, ReviewError, showPath, type FileContent, type Tree } from '@pragent/domain';
import { contentOf, SNIFF_BYTES } from './file-content';

const ABSENT = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];

/** As in a commit, `.git` does not exist: its config can hold credentials. */
const isPlainName = (name: string): boolean => !/^(?:\.{0,2}|\.git)$|\0/i.test(name) && !name.includes(sep);

async function lstatWithin(root: string, names: readonly string[]): Promise<Stats | undefined> {
  let stats: Stats | undefined;
  for (let depth = 1; depth <= names.length; depth++) {
    if (stats && !stats.isDirectory()) return undefined;
    stats = await lstat(join(root, ...names.slice(0, depth)));
  }
  return stats;
}

async function readWithin(root: string, path: string): Promise<FileContent | undefined> {
  const names = path.split('/');
  const stats = names.every(isPlainName) ? await lstatWithin(root, names) : undefined;
  if (stats?.isSymbolicLink()) return { kind: 'symlink', target: await readlink(join(root, path)) };
  if (!stats?.isFile()) return undefined;

  const file = await open(join(root, path), constants.O_RDONLY | constants.O_NOFOLLOW);
  const end = stats.size > LIMITS.fileBytes ? SNIFF_BYTES : LIMITS.fileBytes;
  return contentOf(path, { size: stats.size, bytes: await buffer(file.createReadStream({ end })) }, LIMITS.fileBytes);
}

/** The files in a folder on disk, under the same rules as those of a commit. */
export function workTree(root: string): Pick<Tree, 'read'> {
  return {
    read: (path) =>
      readWithin(root, path).catch((cause: unknown) => {
        const { code = 'unknown error' } = cause as NodeJS.ErrnoException;
        if (ABSENT.includes(code)) return undefined;
        const message = `cannot read ${showPath(join(root, path))} (${code}); check its permissions`;
        throw new ReviewError('checkout_missing', message, { cause });
      }),
  };
}
