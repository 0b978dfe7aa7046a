import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { duration, ReviewError, type Attributes, type OpenRepository } from '@pragent/domain';
import { once } from '../system/waiting';
import { commitMessages } from './commit-messages';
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
    attributes: (paths) => attributesOf(reader, base, paths),
    commitMessages: (limit) => commitMessages(reader, ends, limit),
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

const nulTerminated = (lines: readonly string[]): Buffer => pathBytes(lines.map((line) => `${line}\0`).join(''));

const TRUTH: ReadonlyMap<string, boolean> = new Map(
  Object.entries({ set: true, true: true, unset: false, false: false }),
);

/** Asks git, through an index that holds only the attribute files of `base` that can apply to `paths`. */
async function attributesOf(
  { directory, limits }: Reader,
  base: GitTree,
  paths: readonly string[],
): Promise<ReadonlyMap<string, Attributes>> {
  const found = (await base.findAbove(paths, '.gitattributes')).filter(({ kind }) => kind === 'file');
  const entries = found.map((file) => `100644 ${file.objectId}\t${file.path}`);
  if (entries.length === 0) return new Map();

  const { git } = directory;
  const env = { GIT_INDEX_FILE: join(directory.path, `attributes-${randomUUID()}`) };
  await Promise.all([
    git.output(['update-index', '-z', '--index-info'], { env, input: nulTerminated(entries) }),
    // check-attr takes a missing file for an empty one.
    ...found.map((file) => base.read(file.path)),
  ]);
  const ask = ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated', 'linguist-vendored'];
  // Git backtracks, and can take hours over a pattern with many stars.
  const signal = AbortSignal.timeout(limits.searchMilliseconds);
  const answer = await git.text(ask, { env, input: nulTerminated(paths), signal }).catch((error: unknown) => {
    const problem = `matching .gitattributes took over ${duration(limits.searchMilliseconds)}`;
    throw signal.aborted
      ? new ReviewError('diff_failed', `${problem}; use fewer stars in its patterns on the base branch`)
      : error;
  });

  // Each answer is a path, an attribute and its value.
  const values = answer.split('\0').flatMap((field, index) => (index % 3 === 2 ? [TRUTH.get(field)] : []));
  return new Map(paths.map((path, at) => [path, { generated: values[2 * at], vendored: values[2 * at + 1] }]));
}
