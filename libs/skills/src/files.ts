import { readdir, readFile, readlink, stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { LIMITS, megabytes, resolveLinks, showPath, type Tree } from '@pragent/domain';

/** Where rules are read from: the disk, or a commit. Links are followed. */
export interface Files {
  kindOf(path: string): Promise<'file' | 'folder' | undefined>;
  /** The names in a folder, sorted. */
  list(folder: string): Promise<string[]>;
  /** At most `LIMITS.ruleFileBytes`. */
  read(path: string): Promise<string>;
}

export interface LinkedFiles extends Files {
  /** What a link holds, without following it. `undefined` for anything else. */
  readonly linkTarget: (path: string) => Promise<string | undefined>;
}

/** The message names the path, the cause and the fix. */
export class FileError extends Error {
  constructor(path: string, problem: string) {
    super(`${showPath(path)} ${problem}`);
  }
}

const missing = (path: string) => new FileError(path, 'does not exist; check the path');
const tooLarge = (path: string) =>
  new FileError(path, `is over the limit of ${megabytes(LIMITS.ruleFileBytes)}; shorten it`);
const notText = (path: string) => new FileError(path, 'is not an ordinary text file; save it as one');

const unreadable =
  (path: string) =>
  (error: unknown): never => {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    throw code === 'ENOENT' ? missing(path) : new FileError(path, `cannot be read (${code}); check it`);
  };

export const diskFiles: LinkedFiles = {
  linkTarget: (path) => readlink(path).catch(() => undefined),
  kindOf: (path) =>
    stat(path).then(
      (stats) => (stats.isDirectory() ? 'folder' : 'file'),
      () => undefined,
    ),
  list: async (folder) => (await readdir(folder).catch(unreadable(folder))).sort(),
  async read(path) {
    const stats = await stat(path).catch(unreadable(path));
    if (!stats.isFile()) throw notText(path);
    if (stats.size > LIMITS.ruleFileBytes) throw tooLarge(path);
    return legacyHookDecode(await readFile(path).catch(unreadable(path)));
  },
};

/** Paths start at the tree's root, and nothing leads out of it. */
export function treeFiles(tree: Tree): LinkedFiles {
  async function contentAt(path: string) {
    const real = await resolveLinks(tree, path);
    return real === undefined ? undefined : tree.read(real);
  }

  async function list(folder: string): Promise<string[]> {
    const real = await resolveLinks(tree, folder);
    if (real === undefined) return [];
    const prefix = real && `${real}/`;
    const inside = (await tree.entries()).filter(({ path }) => path.startsWith(prefix));
    return [...new Set(inside.map(({ path }) => path.slice(prefix.length).replace(/\/.*/s, '')))].sort();
  }

  return {
    list,
    async linkTarget(path) {
      const content = await tree.read(path);
      return content?.kind === 'symlink' ? content.target : undefined;
    },
    kindOf: async (path) => ((await contentAt(path)) ? 'file' : (await list(path)).length > 0 ? 'folder' : undefined),
    async read(path) {
      const content = await contentAt(path);
      if (!content) throw missing(path);
      if (content.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes) return content.text;
      throw content.kind === 'text' || content.kind === 'too_large' ? tooLarge(path) : notText(path);
    },
  };
}
