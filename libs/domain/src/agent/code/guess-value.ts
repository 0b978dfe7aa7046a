/** Constants and variables that no grammar reported: behind a macro or a syntax error, one of several, or in another language. */
import type { CodeDefinition } from '../../ports/code';
import { indentOf } from './guess';
import { indexOfName } from './names';
import type { SourceFile } from './source';

const MAX_LINE_LENGTH = 400;
const MAX_LINES = 1000;

/** What may stand before the name: words, a type, or other names. After `:` or `<` it would be a type itself. */
const BEFORE = /^(?:[\p{L}\p{N}_\s*&$@,.{]|::|\[\]|<[^=]*>)*$/u;
/** Between the name and its `=`: a size, a type, other names, or a macro such as `__read_mostly`. */
const AFTER = /^(?:\[[^\]]*\])*(?:\s*[:,}][^=()]*|\s+(?:__\w+|[A-Z_]{3,}\b)[^=]*|\s*(?:\|\|)?)=(?![=>~])/;

function binds(code: string, name: string): boolean {
  const at = code.length > MAX_LINE_LENGTH ? -1 : indexOfName(code, name);
  return at >= 0 && BEFORE.test(code.slice(0, at)) && AFTER.test(code.slice(at + name.length));
}

/** The value that this line gives the name, outside any function. It lasts for as long as its lines are indented. */
export function guessValue(file: SourceFile, line: number, name: string): CodeDefinition | undefined {
  const [code, indent] = [file.code(line), indentOf(file.code(line))];
  const isPhpConstant = /^\s*define\(/.test(code) && file.shown(line).split(/['"]/)[1] === name;
  const isNested = indent > 0 && file.definitionsAt(line).some(({ kind }) => kind !== 'type');
  if (isNested || !(isPhpConstant || binds(code, name))) return undefined;

  let end = line;
  for (let next = line + 1; next <= Math.min(file.length, line + MAX_LINES); next++) {
    const text = file.code(next);
    if (/^\s*$|^#/.test(text)) continue;
    const isBracket = indentOf(text) === indent && /^\s*[{}\])]/.test(text);
    if (indentOf(text) <= indent && !isBracket) break;
    end = next;
    if (isBracket && !/[{[(]\s*$/.test(text)) break;
  }
  return { name, kind: 'value', start: line, line, end };
}
