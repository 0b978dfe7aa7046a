import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document } from 'yaml';
import * as z from 'zod';
import { messageOf, ReviewError, type ErrorCode } from '../errors';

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
    const line = lineCounter.linePos(offset).line + (source.linesBefore ?? 0);
    return new ReviewError(source.errorCode, `${source.name}, line ${line}: ${problem}`);
  };

  const document = parseDocument(source.text, { lineCounter, prettyErrors: false, logLevel: 'error' });
  const [broken] = document.errors;
  if (broken) throw mistake(broken.pos[0], `${broken.message}; check the indentation, and quote values with * or ": "`);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    // To YAML, an unquoted `*.go` refers to an anchor.
    const alias = /[:,[-]\s*\*/.exec(source.text);
    throw mistake(alias?.index ?? 0, alias ? 'put quotes around a pattern that starts with *' : messageOf(error));
  }

  const parsed = schema.safeParse(data ?? {});
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues as [z.core.$ZodIssue];
  const isUnknownKey = issue.code === 'unrecognized_keys';
  const path = isUnknownKey ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
  const key = z.core.toDotPath(path.filter((step) => typeof step === 'string'));
  const problem = isUnknownKey ? 'unknown key; correct or remove it' : issue.message.replace('Invalid input: ', '');
  throw mistake(offsetOf(document, path), key ? `${key}: ${problem}` : 'expected lines of the form "key: value"');
}

function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
