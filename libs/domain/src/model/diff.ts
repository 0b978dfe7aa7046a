import type { ChangedFile, Side } from './change';
import { showPath } from './text';

export interface DiffLine {
  /** `@` heads a hunk, and `\` is git's remark on a missing final newline. */
  readonly sign: '+' | '-' | ' ' | '@' | '\\';
  readonly text: string;
  /** The line's number on each side. On a side that lacks the line, the number of the next one. */
  readonly base: number;
  readonly head: number;
}

export function diffLines({ diff }: ChangedFile): DiffLine[] {
  if (diff.kind !== 'text') return [];
  let [base, head] = [0, 0];
  return diff.hunks
    .split('\n')
    .slice(0, -1)
    .map((raw) => {
      const sign = raw.charAt(0) as DiffLine['sign'];
      if (sign === '@') {
        const [, baseStart, headStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(raw) ?? [];
        [base, head] = [Number(baseStart), Number(headStart)];
      }
      const line = { sign, text: raw.slice(1), base, head };
      if (sign === ' ' || sign === '-') base++;
      if (sign === ' ' || sign === '+') head++;
      return line;
    });
}

/** The numbers of the lines that the change adds to the head, or removes from the base. */
export function changedLines(file: ChangedFile, side: Side): Set<number> {
  const wanted = side === 'head' ? '+' : '-';
  return new Set(diffLines(file).flatMap((line) => (line.sign === wanted ? [line[side]] : [])));
}

/** A file's lines, numbered as git numbers them, without their endings. */
export const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/));

/** A line of the diff, with its number on each side that has it: both, for an unchanged line. */
export interface DiffPosition {
  readonly base?: number;
  readonly head?: number;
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
