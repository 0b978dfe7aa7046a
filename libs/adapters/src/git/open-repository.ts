import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Attributes, OpenRepository } from '@pragent/domain';
import { once } from '../system/waiting';
import { diffFiles, listChanges, planDiffs } from './diff';
import { pathBytes } from './path-spelling';
import type { PrivateDirectory } from './private-directory';
import { searcher } from './search';
import { treeAt, type GitTree, type Reader } from './tree';

export type Ends = Pick<OpenRepository, 'baseName' | 'baseId' | 'headId'>;

/**
 * Reads two snapshots whose objects the directory can reach. `signal` stops the diff; files stay readable after it, so
 * that an interrupted review can still report what it has found.
 */
export function openRepository(
  reader: Reader,
  ends: Ends,
  signal: AbortSignal,
  uncommittedTree?: string,
): OpenRepository {
  const range = { base: ends.baseId, head: uncommittedTree ?? ends.headId };
  const base = treeAt(reader, range.base);
  const plans = once(async () => planDiffs(reader, await listChanges(reader, range, signal), signal));
  return {
    ...ends,
    uncommitted: uncommittedTree !== undefined,
    base,
    head: treeAt(reader, range.head),
    changedFiles: once(async () => diffFiles(reader, await plans(), signal)),
    attributes: (paths) => attributesOf(reader.directory, base, paths),
    search: searcher(reader, range.head, plans),
    close: () => reader.directory.remove(),
  };
}

/** Removes the directory if the opening fails. */
export const orRemove = <Result>(directory: PrivateDirectory, open: () => Promise<Result>): Promise<Result> =>
  open().catch(async (error: unknown) => {
    await directory.remove();
    throw error;
  });

function attributeFilesAbove(path: string): string[] {
  const names = path.split('/');
  return names.map((_, depth) => [...names.slice(0, depth), '.gitattributes'].join('/'));
}

const nulTerminated = (lines: readonly string[]): Buffer => pathBytes(lines.map((line) => `${line}\0`).join(''));

const TRUTH: ReadonlyMap<string, boolean> = new Map(
  Object.entries({ set: true, true: true, unset: false, false: false }),
);

/** Asks git, through an index that holds only the attribute files of `base` that can apply to `paths`. */
async function attributesOf(
  directory: PrivateDirectory,
  base: GitTree,
  paths: readonly string[],
): Promise<ReadonlyMap<string, Attributes>> {
  const candidates = [...new Set(paths.flatMap(attributeFilesAbove))];
  const found = await Promise.all(candidates.map((path) => base.find(path)));
  const entries = found.flatMap((file) => (file?.kind === 'file' ? [`100644 ${file.objectId}\t${file.path}`] : []));
  if (entries.length === 0) return new Map();

  const { git } = directory;
  const env = { GIT_INDEX_FILE: join(directory.path, `attributes-${randomUUID()}`) };
  await Promise.all([
    git.output(['update-index', '-z', '--index-info'], { env, input: nulTerminated(entries) }),
    // check-attr takes a missing file for an empty one.
    ...found.map(async (file) => file && base.read(file.path)),
  ]);
  const ask = ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated', 'linguist-vendored'];
  const answer = await git.text(ask, { env, input: nulTerminated(paths) });

  // Each answer is a path, an attribute and its value.
  const values = answer.split('\0').flatMap((field, index) => (index % 3 === 2 ? [TRUTH.get(field)] : []));
  return new Map(paths.map((path, at) => [path, { generated: values[2 * at], vendored: values[2 * at + 1] }]));
}
