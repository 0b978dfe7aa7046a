import { squash, type LineRange } from '../findings/quotes';
import type { CodeMark } from '../history/state';
import { digest } from '../text/digest';

const hashOf = (code: string) => digest(code).slice(0, 10);

/** Recognises these lines later, wherever they have moved and however they are indented, without keeping them. */
export function markOf(lines: readonly string[], { line, endLine }: LineRange): CodeMark | undefined {
  const code = lines
    .slice(Math.max(line - 1, 0), endLine)
    .map(squash)
    .join('');
  return code === '' ? undefined : { length: code.length, hash: hashOf(code) };
}

export function hasMarkedCode(lines: readonly string[], { length, hash }: CodeMark): boolean {
  const squashed = lines.map(squash);
  const text = squashed.join('');
  let offset = 0;
  const breaks = new Set([0, ...squashed.map((line) => (offset += line.length))]);
  return [...breaks].some((start) => breaks.has(start + length) && hashOf(text.slice(start, start + length)) === hash);
}
