import type { Change } from '../change/change';
import type { ChangedFile } from '../change/changed-file';
import { isSourcePath } from '../change/source-files';
import { LIMITS, megabytes } from '../limits';
import type { Failure } from '../review/review';
import { count } from '../text/words';
import { pathsOf, pieceOf, split, tokensOf, type Piece } from './pieces';
import { groupRelated, isTest } from './related-files';
import { pack } from './tokens';

export interface Batch {
  /** From 1. */
  readonly number: number;
  readonly pieces: readonly Piece[];
}

export function planBatches(
  files: readonly ChangedFile[],
  change: Pick<Change, 'numberedDiff' | 'riskOf'>,
  capacity: number,
): { batches: Batch[]; failures: Failure[] } {
  const readable = files.filter(({ diff }) => diff.kind === 'text');
  // When time or money runs out, it is the tests and documents that go unread.
  const rankOf = (group: readonly ChangedFile[]) =>
    group.some(change.riskOf) ? 0 : group.some(({ path }) => isSourcePath(path) && !isTest(path)) ? 1 : 2;
  const ranked = groupRelated(readable).map((group) => ({ group, rank: rankOf(group) }));
  const groups = ranked
    .sort((a, b) => a.rank - b.rank)
    .map(({ group }) => group.flatMap((file) => split(pieceOf(file, change.numberedDiff(file)), capacity)));
  const overlong = new Set(pathsOf(groups.flat().filter(({ tokens }) => tokens > capacity)));
  const units = groups
    .map((group) => group.filter(({ file }) => !overlong.has(file.path)))
    .flatMap((group) => (group.length > 0 && tokensOf(group) <= capacity ? [group] : group.map((piece) => [piece])));

  return {
    batches: pack(units, tokensOf, capacity).map((batch, index) => ({ number: index + 1, pieces: batch.flat() })),
    failures: [
      ...oversizedDiffs(files),
      ...tooLarge([...overlong], `A single line is longer than a whole batch (${count(capacity)} tokens).`),
    ],
  };
}

export const oversizedDiffs = (files: readonly ChangedFile[]): Failure[] =>
  tooLarge(
    files.filter(({ diff }) => diff.kind === 'too_large').map(({ path }) => path),
    `The diff is over ${megabytes(LIMITS.fileDiffBytes)} for one file.`,
  );

function tooLarge(files: readonly string[], cause: string): Failure[] {
  const message = `${cause} If a program writes the file, mark it linguist-generated in .gitattributes on the base branch.`;
  return files.length > 0 ? [{ files, message, cause: { kind: 'too_large', message } }] : [];
}
