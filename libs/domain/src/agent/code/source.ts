import type { Change, Side } from '../../model/change';
import { boundedLine, cutData } from '../../model/cuts';
import { linesOf } from '../../model/diff';
import { isSourcePath } from '../../model/languages';
import { LIMITS } from '../../model/limits';
import type { CodeParser, CodeDefinition, Outline, OutlineResult } from '../../ports/code';
import type { Repository } from '../../ports/repository';
import { guessDefinitions } from './guess';

/** What reading code takes. */
export interface CodeAccess {
  readonly repository: Repository;
  readonly change: Pick<Change, 'isSensitive'>;
  readonly parser: CodeParser;
  readonly redact: (text: string) => string;
  readonly signal: AbortSignal;
}

/** A text file, and what is defined in it. Lines count from 1. */
export interface SourceFile {
  readonly path: string;
  readonly length: number;
  /** Without it, the definitions are guessed from the look of the lines. */
  readonly isParsed: boolean;
  readonly hasErrors: boolean;
  /** Why a file that has a grammar was not parsed. */
  readonly problem?: string;
  readonly definitions: readonly CodeDefinition[];
  /** From the outermost in. */
  definitionsAt(line: number): readonly CodeDefinition[];
  /** The line without its comments and the text of its strings, if the file was parsed. */
  code(line: number): string;
  /** The line as a model may see it. */
  shown(line: number, length?: number): string;
}

/** Minified code has thousands of definitions on a line. */
const MAX_NESTING = 16;

/** `undefined` for a file that is sensitive, missing or not text. */
export async function readText(path: string, access: CodeAccess, side: Side = 'head'): Promise<string | undefined> {
  access.signal.throwIfAborted();
  const content = access.change.isSensitive(path) ? undefined : await access.repository[side].read(path);
  return content?.kind === 'text' ? content.text : undefined;
}

export async function readSource(path: string, access: CodeAccess): Promise<SourceFile | undefined> {
  const text = await readText(path, access);
  return text === undefined ? undefined : sourceOf(path, text, access);
}

export async function sourceOf(path: string, text: string, access: CodeAccess): Promise<SourceFile> {
  const parsed = await access.parser.outline(path, text);
  if (parsed.kind === 'outline') return { ...indexed(path, text, withMissed(parsed), access), isParsed: true };
  const isWorthGuessing = (isSourcePath(path) || text.startsWith('#!')) && text.length <= LIMITS.parsedFileLength;
  const definitions = isWorthGuessing ? guessDefinitions(linesOf(text)) : [];
  const problem = 'reason' in parsed ? parsed.reason : undefined;
  return { ...indexed(path, text, { definitions, code: text, hasErrors: false }, access), problem };
}

/** Adds the functions that syntax errors hid from the parser, as an `#if` across braces does. */
function withMissed(outline: Outline): Outline {
  if (!outline.hasErrors) return outline;
  const lines = linesOf(outline.code);
  const known = new Set(outline.definitions.map(({ line }) => line));
  const missed = guessDefinitions(lines).filter(
    ({ kind, line, end }) => kind === 'function' && !known.has(line) && lines[end - 1] === '}',
  );
  return { ...outline, definitions: [...outline.definitions, ...missed].sort((a, b) => a.start - b.start) };
}

/** Only its lines. */
export const plainSource = (path: string, text: string, access: CodeAccess): SourceFile =>
  indexed(path, text, { definitions: [], code: text, hasErrors: false }, access);

function indexed(path: string, text: string, outline: Outline, access: CodeAccess): SourceFile {
  const { definitions, hasErrors } = outline;
  const [lines, code] = [linesOf(text), linesOf(outline.code)];
  const byLine: (CodeDefinition[] | undefined)[] = [];
  for (const definition of definitions) {
    if ((byLine[definition.line]?.length ?? 0) >= MAX_NESTING) continue;
    for (let line = definition.start; line <= definition.end; line++) (byLine[line] ??= []).push(definition);
  }
  return {
    path,
    length: lines.length,
    isParsed: false,
    hasErrors,
    definitions,
    definitionsAt: (line) => byLine[line] ?? [],
    code: (line) => code[line - 1] ?? '',
    shown: (line, length) => boundedLine(cutData(access.redact(lines[line - 1] ?? '')), length),
  };
}

export const fullName = ({ owner, name }: CodeDefinition): string => (owner ? `${owner}.${name}` : name);

export const namedAround = (file: SourceFile, line: number): CodeDefinition | undefined =>
  file.definitionsAt(line).findLast(({ name }) => name !== '');

const MAX_FAILURES = 2;
const MAX_KEPT_LENGTH = 4 * LIMITS.parsedFileLength;

/**
 * The parser as one review uses it. It keeps recent outlines, and gives up after two failures, so that one repository
 * cannot keep the parser from other reviews.
 */
export function parserForReview(parser: CodeParser): CodeParser {
  const kept = new Map<string, { readonly text: string; readonly result: Promise<OutlineResult> }>();
  let [keptLength, failures] = [0, 0];
  let queue: Promise<unknown> = Promise.resolve();

  async function parse(path: string, text: string): Promise<OutlineResult> {
    if (failures >= MAX_FAILURES) return { kind: 'failed', reason: 'the parser had failed on other files' };
    const result = await parser.outline(path, text);
    if (result.kind === 'failed') failures++;
    return result;
  }

  return {
    outline(path, text) {
      const known = kept.get(path);
      if (known?.text === text) return known.result;
      if ((keptLength += text.length) > MAX_KEPT_LENGTH) {
        kept.clear();
        keptLength = text.length;
      }
      const result = queue.then(() => parse(path, text));
      queue = result;
      kept.set(path, { text, result });
      return result;
    },
  };
}
