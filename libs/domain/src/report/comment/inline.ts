import { oneLine, visible } from '../../model/text';
import { codeSpan, entity, escapeHtml } from './code';

interface Piece {
  readonly text: string;
  readonly isCode: boolean;
}

/** Forges look for these after Markdown is parsed, when escapes are gone. Only code is exempt, so they become code. */
const FORGE_SYNTAX = new RegExp(
  [
    // An address. It can refer to an issue, and as a bare link it would swallow the escapes that follow it.
    String.raw`(?:(?<![a-z])[a-z]*://|(?<![a-z0-9])www\.)(?:[^\s<>]*[^\s<>.,;:!?)\]'"])?`,
    // A mention or a mail address.
    String.raw`(?:(?<![\w.+-])[\w.+-]+)?@[\w./-]*\w`,
    // A reference to an issue, a merge request, an epic or a milestone.
    String.raw`(?:[#!&%]|(?<![a-z0-9])G[HL]-)\d\w*`,
    // Maths.
    String.raw`\$(?:\{[\w.]*\}|[\w.]*\w)?`,
    // A wiki link or image, an alert, and a command to a CI log.
    String.raw`\[\[(?:[^[\]]*\]\])?|\[!\w+\]|##\[`,
  ].join('|'),
  'gi',
);

const MARKDOWN_SYNTAX = new RegExp(
  [
    '`',
    String.raw`\\(?![\p{L}\p{N} ])`,
    String.raw`(?<! )[*~]|[*~](?! )`,
    String.raw`(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])`,
    String.raw`\](?=\()`,
    // Would be taken for the closing sign of a heading.
    String.raw`#$(?<=[ #]#)`,
  ].join('|'),
  'gu',
);

const HTML_SYNTAX = /<(?!=? )|&(?=#?\w+;)/g;

/** Untrusted text as one line of Markdown that shows it as it was written, with its code spans as code. */
export function inline(text: string): string {
  const markdown = piecesOf(text)
    .map((piece) => (piece.isCode ? codeSpan(piece.text) : escapeMarkdown(piece.text)))
    .join('');
  return escapeLineStart(markdown);
}

/** The same, for a table cell. */
export const cell = (text: string): string => inline(text).replace(/^\\\||\|/g, '\\|');

/** The same, for places where Markdown is not parsed, such as `<summary>`. */
export const inlineHtml = (text: string): string =>
  piecesOf(text)
    .map((piece) => (piece.isCode ? `<code>${escapeHtml(piece.text)}</code>` : escapeHtml(piece.text)))
    .join('');

const escapeMarkdown = (text: string): string => text.replace(MARKDOWN_SYNTAX, '\\$&').replace(HTML_SYNTAX, entity);

/** Gitea reads `\[` as the start of maths, hence the entity. */
const escapeLineStart = (markdown: string): string =>
  markdown
    .replace(/^(?:[#>|:=/]|[-+](?!\w))/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
    .replace(/^\[/, entity);

function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  for (const piece of splitAtCodeSpans(oneLine(visible(text))).flatMap(splitAtForgeSyntax)) {
    if (piece.text === '') continue;
    const last = pieces.at(-1);
    // The backticks of two spans that touch would run together.
    if (last?.isCode && piece.isCode) pieces[pieces.length - 1] = { text: last.text + piece.text, isCode: true };
    else pieces.push(piece);
  }
  return pieces;
}

function splitAtForgeSyntax(piece: Piece): Piece[] {
  if (piece.isCode) return [piece];
  const pieces: Piece[] = [];
  let at = 0;
  for (const match of piece.text.matchAll(FORGE_SYNTAX)) {
    pieces.push({ text: piece.text.slice(at, match.index), isCode: false }, { text: match[0], isCode: true });
    at = match.index + match[0].length;
  }
  return [...pieces, { text: piece.text.slice(at), isCode: false }];
}

/** A span runs from some backticks to the next run of as many. */
function splitAtCodeSpans(line: string): Piece[] {
  const runs = [...line.matchAll(/`+/g)].map(({ index, 0: ticks }) => ({ index, length: ticks.length }));
  const lastRunOf = new Map(runs.map(({ length, index }) => [length, index]));
  const pieces: Piece[] = [];
  let at = 0;
  let opener: (typeof runs)[number] | undefined;
  for (const run of runs) {
    if (!opener) {
      if (lastRunOf.get(run.length) !== run.index) opener = run;
    } else if (run.length === opener.length) {
      const code = line.slice(opener.index + opener.length, run.index).replace(/^ (.+) $/, '$1');
      pieces.push({ text: line.slice(at, opener.index), isCode: false }, { text: code, isCode: true });
      at = run.index + run.length;
      opener = undefined;
    }
  }
  return [...pieces, { text: line.slice(at), isCode: false }];
}
