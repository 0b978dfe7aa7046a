import type { Repository } from '@pragent/domain';
import { diffFiles } from './diff-files';
import type { ReadLimits } from './limits';
import { listChanges, type Range } from './list-changes';
import { markedGenerated } from './marked-generated';
import { objectLoader } from './object-reader';
import { planDiffs } from './plan-diffs';
import type { PrivateDirectory } from './private-directory';
import { searcher } from './search';
import { once, snapshotOf } from './snapshot';

export type Snapshots = Omit<Repository, 'baseId' | 'headId' | 'uncommitted'>;

/**
 * Reads two snapshots whose objects `directory` can reach. `signal` stops the diff; files stay readable after it, so
 * that an interrupted review can still report what it has found.
 */
export function readSnapshots(
  directory: PrivateDirectory,
  range: Range,
  limits: ReadLimits,
  signal: AbortSignal,
  load = objectLoader(directory.git),
): Snapshots {
  const reader = { directory, load, limits };
  const base = snapshotOf(reader, range.base);
  const plans = once(async () => planDiffs(reader, await listChanges(reader, range, signal), signal));
  return {
    base,
    head: snapshotOf(reader, range.head),
    changedFiles: once(async () => diffFiles(reader, await plans(), signal)),
    markedGenerated: (paths) => markedGenerated(directory, base, paths),
    search: searcher(reader, range.head, plans),
  };
}
