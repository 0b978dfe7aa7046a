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

/** A line that stands for code left out, which may be written as a comment. */
const ELISION = /^[ \t]*(?:(?:\/\/|#|\/\*|--)[ \t]*)?(?:\.{3}|…|\[\.{3}\])[ \t]*(?:\*\/)?\r?$/m;

/** Without a fence or backticks around it. */
const unwrapped = (quote: string) => quote.trim().replace(/^(?:`{3,}[\w+#-]*[ \t]*\r?\n|`+)(.*[^`])`+$/s, '$1');

export const spellingsOf = (quote: string): string[] =>
  [quote, unwrapped(quote)]
    .flatMap((text) => [text, withoutEndMarks(text), withoutEndMarks(text).replace(GUTTER, '')])
    .map(squash)
    .filter(Boolean);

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

/** Like `findQuote`, but a quote that stands nowhere may leave lines out. Each part is then the next after the last. */
export function findShortenedQuote(lines: readonly string[], quote: string): LineRange[] {
  const whole = findQuote(lines, quote);
  if (whole.length > 0 || !ELISION.test(unwrapped(quote))) return whole;
  const parts = unwrapped(quote).split(ELISION).filter(squash);
  const [starts = [], ...later] = parts.map((part) => findQuote(lines, part));
  return starts.flatMap(({ line, endLine: first }) => {
    const endLine = later.reduce((end, places) => places.find((place) => place.line > end)?.endLine ?? Infinity, first);
    return endLine === Infinity ? [] : { line, endLine };
  });
}

/** The whole lines, so that any fragment of them gives the same identity, and how often they stand further up. */
export function anchorAt(lines: readonly string[], { line, endLine }: LineRange): string {
  const code = lines.slice(line - 1, endLine).join('\n');
  return `${squash(code)} ${findQuote(lines.slice(0, line - 1), code).length}`;
}
