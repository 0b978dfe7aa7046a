/** What a model is shown of a file: a notebook by its cells, and any file without its data. */
import type { ChangedFile, ShownDiff } from './change';
import { cutAlike, cutData, cutUnchanged } from './cuts';
import { diffLines, linesOf, type DiffLine } from './diff';
import { isNotebookPath, readNotebook } from './notebook';
import { visible } from './text';

/**
 * One entry for each line of the real file, so that both have the same numbers. A notebook has none where its JSON holds
 * no source, and an entry of several lines where one string does.
 */
export function shownLines(path: string, text: string): (string | undefined)[] {
  const cells = isNotebookPath(path) ? readNotebook(text) : undefined;
  if (!cells) return linesOf(text).map(cutData);
  const lines = linesOf(text).map((): string | undefined => undefined);
  for (const { line, text } of cells) {
    const earlier = lines[line - 1];
    lines[line - 1] = earlier === undefined ? cutData(text) : `${earlier}\n${cutData(text)}`;
  }
  return lines;
}

export const NOTEBOOK_REMARK =
  'A notebook, shown by its cells, without outputs and metadata. Numbers are lines of its JSON, so they jump or repeat';
export const ENCODING_REMARK = 'The file is not UTF-8. Characters that look garbled here may be right in the file';

/** Each line of the head carries its number, since models miscount from hunk headers. `cells` is a notebook's diff. */
export function showDiff(file: ChangedFile, cells?: readonly DiffLine[]): ShownDiff {
  const whole = cells ?? diffLines(file);
  const withoutData = whole.map((line) => ({ ...line, text: cutData(line.text) }));
  const shown = withoutUnchanged(withoutData);
  const differ = (a: readonly DiffLine[], b: readonly DiffLine[]) => a.some(({ text }, at) => text !== b[at]?.text);

  const remarks = [
    cells && NOTEBOOK_REMARK,
    cells?.length === 0 && 'No cell’s source changed',
    file.encoding === 'unknown' && ENCODING_REMARK,
    turnsToCrlf(whole) && 'The added lines end in CRLF; the old ones did not',
  ].flatMap((remark) => (remark ? `\\ ${remark}` : []));
  return {
    text: visible(`${[...remarks, ...shown.map(numbered)].join('\n')}\n`).slice(0, -1),
    changedLines: whole.filter(({ sign }) => sign === '+' || sign === '-').length,
    cut: cells || differ(whole, withoutData) ? 'data' : differ(withoutData, shown) ? 'unchanged' : undefined,
  };
}

function numbered({ sign, text, head }: DiffLine): string {
  if (sign === '+' || sign === ' ') return `${head} ${sign} ${text}`;
  return sign === '-' ? `${' '.repeat(String(head).length)} - ${text}` : sign + text;
}

function turnsToCrlf(lines: readonly DiffLine[]): boolean {
  const old = lines.filter(({ sign }) => sign === '-' || sign === ' ');
  const isCrlf = ({ text }: DiffLine) => text.endsWith('\r');
  return old.length > 0 && !old.some(isCrlf) && lines.some((line) => line.sign === '+' && isCrlf(line));
}

/** Leaves out of very long lines what the change does not touch. Only a lone edited line has a certain other version. */
function withoutUnchanged(lines: readonly DiffLine[]): DiffLine[] {
  const content = lines.filter(({ sign }) => sign !== '\\');
  const others = new Map<DiffLine, DiffLine>();
  content.forEach((removed, at) => {
    const added = content[at + 1];
    const isLone = content[at - 1]?.sign !== '-' && content[at + 2]?.sign !== '+';
    if (removed.sign === '-' && added?.sign === '+' && isLone) others.set(removed, added).set(added, removed);
  });
  return lines.map((line) => {
    const other = others.get(line);
    if (other) return { ...line, text: cutAlike(line.text, other.text) };
    return line.sign === ' ' ? { ...line, text: cutUnchanged(line.text) } : line;
  });
}
