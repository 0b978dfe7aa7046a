import { withoutEndMarks } from '../../model/cuts';
import { visible } from '../../model/text';

export interface LineRange {
  readonly line: number;
  readonly endLine: number;
}

/** Code as the model saw it, less the whitespace that models and formatters both change. */
export const squash = (code: string): string => visible(code).replace(/\s+/g, '');

const MAX_PLACES = 1000;
/** The number and sign that a diff or `read_file` puts before a line. */
const GUTTER = /^[ \t]*(?:\d+(?:\t|: | [+ ] ?|$)|[+-])/gm;

export const spellingsOf = (quote: string): string[] =>
  [quote, withoutEndMarks(quote), withoutEndMarks(quote).replace(GUTTER, '')].map(squash).filter(Boolean);

/** Every place where the quote stands, in order. */
export function findQuote(lines: readonly string[], quote: string): LineRange[] {
  const squashed = lines.map(squash);
  const text = squashed.join('');
  let length = 0;
  const ends = squashed.map((line) => (length += line.length));
  const lineAt = (offset: number, from: number) => {
    let line = from;
    while (offset >= (ends[line - 1] ?? Infinity)) line++;
    return line;
  };

  const needle = spellingsOf(quote).find((form) => text.includes(form));
  const places: LineRange[] = [];
  if (needle === undefined) return places;
  for (let at = text.indexOf(needle); at >= 0 && places.length < MAX_PLACES; at = text.indexOf(needle, at + 1)) {
    const line = lineAt(at, places.at(-1)?.line ?? 1);
    if (line !== places.at(-1)?.line) places.push({ line, endLine: lineAt(at + needle.length - 1, line) });
  }
  return places;
}

/** The whole lines, so that any fragment of them gives the same identity, and how often they stand further up. */
export function anchorAt(lines: readonly string[], { line, endLine }: LineRange): string {
  const code = lines.slice(line - 1, endLine).join('\n');
  return `${squash(code)} ${findQuote(lines.slice(0, line - 1), code).length}`;
}
