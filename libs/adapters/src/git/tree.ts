import { LIMITS, memoize, type EntryKind, type FileVersion, type Tree } from '@pragent/domain';
import { once } from '../system/waiting';
import { contentOf } from './file-content';
import { objectLoader, type LoadObject } from './object-reader';
import { byPath, spellPath } from './path-spelling';
import type { PrivateDirectory } from './private-directory';

export interface ReadLimits {
  readonly changedFiles: number;
  readonly diffBytes: number;
  readonly rawDiffBytes: number;
  readonly fileBytes: number;
  readonly searchMilliseconds: number;
  /** How long a server may send nothing during a fetch. */
  readonly stallSeconds: number;
}

export const READ_LIMITS: ReadLimits = { ...LIMITS, searchMilliseconds: 20_000, stallSeconds: 60 };

/** What everything that reads snapshots works with. */
export interface Reader {
  readonly directory: PrivateDirectory;
  readonly load: LoadObject;
  readonly limits: ReadLimits;
}

export const readerOf = (directory: PrivateDirectory, limits?: Partial<ReadLimits>): Reader => ({
  directory,
  load: objectLoader(directory.git),
  limits: { ...READ_LIMITS, ...limits },
});

export interface GitTree extends Tree {
  find(path: string): Promise<FileVersion | undefined>;
  /** The files of this name in the folders above any of `paths`. */
  findAbove(paths: readonly string[], name: string): Promise<FileVersion[]>;
}

export interface FolderEntry {
  readonly mode: string;
  readonly objectId: string;
}

type Folder = ReadonlyMap<string, FolderEntry>;

const ID_BYTES = { sha1: 20, sha256: 32 };
const fileType = (mode: string): number => parseInt(mode, 8) >> 12;
export const isFolder = (mode: string): boolean => fileType(mode) === 0o04;

export function kindOf(mode: string): EntryKind {
  if (fileType(mode) === 0o10) return 'file';
  return fileType(mode) === 0o12 ? 'symlink' : 'submodule';
}

function parseFolder(tree: Buffer, idBytes: number): Folder {
  const folder = new Map<string, FolderEntry>();
  for (let start = 0, nul = tree.indexOf(0); nul >= 0; nul = tree.indexOf(0, start)) {
    const space = tree.indexOf(0x20, start);
    const mode = tree.toString('latin1', start, space);
    start = nul + 1 + idBytes;
    folder.set(spellPath(tree.subarray(space + 1, nul)), { mode, objectId: tree.toString('hex', nul + 1, start) });
  }
  return folder;
}

/** Every entry, sorted by path. Sizes cost a look at each blob; `size` is `NaN` without them, or for a missing blob. */
export async function listTree(
  directory: PrivateDirectory,
  treeish: string,
  { sizes }: { readonly sizes: boolean },
): Promise<(FileVersion & { readonly size: number })[]> {
  const output = await directory.git.output(['ls-tree', '-r', '-z', ...(sizes ? ['--long'] : []), treeish]);
  const entries = [];
  for (let start = 0, end = output.indexOf(0); end >= 0; start = end + 1, end = output.indexOf(0, start)) {
    const tab = output.indexOf(0x09, start);
    const [mode = '', , objectId = '', size] = output.toString('latin1', start, tab).split(/ +/);
    entries.push({ path: spellPath(output.subarray(tab + 1, end)), kind: kindOf(mode), objectId, size: Number(size) });
  }
  return entries.sort(byPath);
}

/** Reads each folder once, by its id. */
export const folderReader = ({ directory, load }: Reader): ((id: string) => Promise<Folder>) =>
  memoize(async (id) => parseFolder((await load(id, Infinity)).bytes, ID_BYTES[directory.format]));

/** Finds a file by walking the folders above it, so that reading one costs the same in a repository of any size. */
export function treeAt(reader: Reader, treeish: string): GitTree {
  const { directory, load, limits } = reader;
  const folderOf = folderReader(reader);
  const root: FolderEntry = { mode: '40000', objectId: `${treeish}^{tree}` };

  async function entryAt(path: string): Promise<FolderEntry | undefined> {
    let entry: FolderEntry | undefined = root;
    for (const name of path.split('/')) {
      if (!entry || !isFolder(entry.mode)) return undefined;
      entry = (await folderOf(entry.objectId)).get(name);
    }
    return entry;
  }

  async function find(path: string): Promise<FileVersion | undefined> {
    const entry = await entryAt(path);
    return entry && !isFolder(entry.mode) ? { path, kind: kindOf(entry.mode), objectId: entry.objectId } : undefined;
  }

  async function findAbove(paths: readonly string[], name: string): Promise<FileVersion[]> {
    const found = new Map<string, FileVersion>();
    for (const path of paths) {
      let [entry, prefix]: [FolderEntry | undefined, string] = [root, ''];
      for (const step of path.split('/')) {
        if (!entry || !isFolder(entry.mode)) break;
        const folder: Folder = await folderOf(entry.objectId);
        const file = folder.get(name);
        if (file) found.set(prefix, { path: prefix + name, kind: kindOf(file.mode), objectId: file.objectId });
        [entry, prefix] = [folder.get(step), `${prefix}${step}/`];
      }
    }
    return [...found.values()];
  }

  return {
    find,
    findAbove,
    async namesIn(folder) {
      const entry = folder === '' ? root : await entryAt(folder);
      return entry && isFolder(entry.mode) ? [...(await folderOf(entry.objectId)).keys()] : [];
    },
    async read(path) {
      const file = await find(path);
      if (!file) return undefined;
      if (file.kind === 'submodule') return { kind: 'submodule' };
      const blob = await load(file.objectId, limits.fileBytes);
      if (file.kind === 'symlink') return { kind: 'symlink', target: spellPath(blob.bytes) };
      return contentOf(path, blob, limits.fileBytes);
    },
    entries: once(async () => {
      const entries = await listTree(directory, treeish, { sizes: false });
      return entries.map(({ path, kind }) => ({ path, kind }));
    }),
  };
}
