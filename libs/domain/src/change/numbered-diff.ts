import { showPath, visible } from '../text/visible';
import type { ChangedFile } from './changed-file';
import { diffLines, type DiffLine } from './diff-lines';

/** Each line of the head carries its number, since models miscount from hunk headers. */
export function numberedDiff(file: ChangedFile): string {
  const lines = diffLines(file);
  const remarks = turnsToCrlf(lines) ? ['\\ The added lines end in CRLF; the old ones did not'] : [];
  return visible(`${[...remarks, ...lines.map(numbered)].join('\n')}\n`).slice(0, -1);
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

/** As in `src/new.ts (renamed from src/old.ts, +3 -1)`. */
export function describeFile({ path, status, base, head, diff }: ChangedFile): string {
  const kind = (head ?? base)?.kind;
  const facts = [
    status === 'renamed' && base ? `renamed from ${showPath(base.path)}` : status,
    kind === 'symlink' && 'symbolic link',
    kind === 'submodule' && 'submodule',
    diff.kind === 'binary' && 'binary',
    diff.kind === 'text' && `+${diff.added} -${diff.removed}`,
  ];
  return `${showPath(path)} (${facts.filter(Boolean).join(', ')})`;
}
