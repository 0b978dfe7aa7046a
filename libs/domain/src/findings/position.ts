import type { ChangedFile } from '../change/changed-file';
import { diffLines, type DiffLine } from '../change/diff-lines';
import type { DiffPosition } from '../ports/forge';
import type { DraftFinding, Position } from './finding';

/** Where the diff shows the finding. When it shows only some of its lines, the first of those. */
export function positionOf({ side, line, endLine }: DraftFinding, file: ChangedFile | undefined): Position | undefined {
  if (!file || line === null) return undefined;
  const last = endLine ?? line;
  const signs = [' ', side === 'head' ? '+' : '-'];
  const shown = diffLines(file).filter((each) => signs.includes(each.sign) && each[side] >= line && each[side] <= last);
  const [first] = shown;
  if (!first) return undefined;
  // Hunks never touch, so lines without a gap are in one.
  const isWhole = side === 'head' && shown.length === last - line + 1;
  const start = isWhole ? first : (shown.find(({ sign }) => sign !== ' ') ?? first);
  const end = isWhole ? (shown.at(-1) ?? first) : start;
  return { basePath: file.base?.path ?? file.path, start: numbersOf(start), end: numbersOf(end), isWhole };
}

const numbersOf = ({ sign, base, head }: DiffLine): DiffPosition => ({
  ...(sign !== '+' && { base }),
  ...(sign !== '-' && { head }),
});
