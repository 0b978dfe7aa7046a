import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document } from 'yaml';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { messageOf, ReviewError, type ErrorCode } from '../errors';
import { nearest } from '../text';

export interface YamlSource {
  /** The file, as the user knows it. */
  readonly name: string;
  readonly text: string;
  /** Lines of the file that come before `text`. */
  readonly linesBefore?: number;
  readonly errorCode: ErrorCode;
}

/** A mistake is a `ReviewError` that names the file, the line and the key. */
export function readYaml<Schema extends z.ZodType>(source: YamlSource, schema: Schema): z.output<Schema> {
  const lineCounter = new LineCounter();
  const mistake = (offset: number, problem: string) => {
    const line = Math.max(lineCounter.linePos(offset).line, 1) + (source.linesBefore ?? 0);
    return new ReviewError(source.errorCode, `${source.name}, line ${line}: ${problem}`);
  };

  // Text that is copied from a web page or a chat brings no-break spaces and its code fence along.
  const text = source.text.replace(/\r\n?/g, '\n').replace(/(?<=^[ \u00a0]*|[:,-])\u00a0/gm, ' ');
  if (text.trimStart().startsWith('```')) throw mistake(0, 'starts with a code fence; remove the lines of ```');

  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const [broken] = document.errors;
  if (broken?.code === 'MULTIPLE_DOCS') throw mistake(broken.pos[0], 'a second document begins; remove the ---');
  if (broken) throw mistake(broken.pos[0], `${broken.message}; check the indentation, and quote values with * or ": "`);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    // To YAML, an unquoted `*.go` refers to an anchor.
    const alias = /[:,[-]\s*\*/.exec(text);
    throw mistake(alias?.index ?? 0, alias ? 'put quotes around a pattern that starts with *' : messageOf(error));
  }

  const parsed = schema.safeParse(data ?? {});
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const isUnknownKey = issue.code === 'unrecognized_keys';
  const path = isUnknownKey ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const key = toDotPath(path.filter((step) => typeof step === 'string'));
  const given = document.getIn(path);
  const hint = typeof given === 'string' && /^\d*\.?\d+$/.test(given) ? '; remove the quotes' : '';
  const problem = isUnknownKey ? unknownKey(schema, path) : issue.message.replace('Invalid input: ', '') + hint;
  throw mistake(offsetOf(document, path), key ? `${key}: ${problem}` : 'expected lines of the form "key: value"');
}

/** The data without defaults, to tell which keys the file names. */
export const readYamlAsGiven = (source: YamlSource): unknown => readYaml(source, z.unknown());

function unknownKey(schema: z.ZodType, path: readonly PropertyKey[]): string {
  const section = toDotPath(path.slice(0, -1).filter((step) => typeof step === 'string'));
  const keys = keysOf(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }));
  const nameOf = (key: string) => key.slice(key.lastIndexOf('.') + 1);
  const typed = String(path.at(-1));
  if (typed.includes('.') && keys.includes(typed))
    return `write ${nameOf(typed)} on a line of its own, indented below ${typed.replace(/\..*/, '')}:`;
  const siblings = keys.filter((key) => key === (section ? `${section}.${nameOf(key)}` : nameOf(key)));
  // A right name in the wrong section is as common as a slip.
  const meant =
    keys.find((key) => key === typed || nameOf(key) === typed) ??
    nearest(typed, (siblings.length > 0 ? siblings : keys).map(nameOf));
  return `unknown key; ${meant ? `did you mean ${meant}?` : 'correct or remove it'}`;
}

function keysOf(schema: unknown): string[] {
  const { properties = {}, items, additionalProperties } = (schema ?? {}) as z.core.JSONSchema.JSONSchema;
  const own = Object.entries(properties).flatMap(([key, inner]) => [
    key,
    ...keysOf(inner).map((each) => `${key}.${each}`),
  ]);
  return [...own, ...[items, additionalProperties].flatMap((inner) => (inner ? keysOf(inner) : []))];
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
