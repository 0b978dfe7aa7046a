import { pack } from '../../model/batch';
import { count, shorten, visible } from '../../model/text';

const MAX_LINE_LENGTH = 2000;

export function boundedLine(line: string, length = MAX_LINE_LENGTH): string {
  if (line.length <= length) return visible(line);
  return `${visible(shorten(line, length))} [line cut: it has ${count(line.length)} characters]`;
}

const fitting = (lines: readonly string[], length: number) => pack(lines, (line) => line.length + 1, length)[0] ?? [];

/** As many lines as fit, and a word on the rest. */
export function boundedList(lines: readonly string[], length: number, advice: string): string {
  const shown = fitting(lines, length);
  const cut = shown.length < lines.length ? [`[Cut: ${count(shown.length)} of ${count(lines.length)}. ${advice}]`] : [];
  return [...shown, ...cut].join('\n');
}

interface Page {
  /** From 1. */
  readonly offset: number;
  readonly limit: number;
  readonly length: number;
}

export function pageOf(
  lines: readonly string[],
  { offset, limit, length }: Page,
  label: (number: number) => string = () => '',
): string {
  if (offset > lines.length) return `[There are only ${lines.length} lines.]`;
  const wanted = lines.slice(offset - 1, offset - 1 + limit);
  const shown = fitting(
    wanted.map((line, index) => label(offset + index) + boundedLine(line)),
    length,
  );
  const next = offset + shown.length;
  const cut =
    next <= lines.length
      ? [
          `[${shown.length < wanted.length ? 'Cut to fit: lines' : 'Lines'} ${offset} to ${next - 1} of ${lines.length}. For more, use offset ${next}.]`,
        ]
      : [];
  return [...shown, ...cut].join('\n');
}
