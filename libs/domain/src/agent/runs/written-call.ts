/** Reads a tool call that a model wrote as text, as it does when its server lacks the right parser. */
import { parseJson } from '../../model/errors';
import type { Parsed } from '../../ports/harness';
import { isJsonObject, unquoted } from '../tools/arguments';

/** How the chat templates of open models start a call. Each may begin a line, or follow the model's thoughts. */
const OPENING = /<tool_call>|<function_calls>|\[TOOL_CALLS\]|<\|python_tag\|>|^(?=<function=|<invoke name=)/m;
const CLOSING = /<\/(?:tool_call|function_calls|function|invoke)>$/;

/** The name before the arguments, as in `<function=NAME>`, `<invoke name="NAME">`, `NAME[ARGS]` and `NAME(`. */
const NAME = /^(?:<function=|<invoke name=")?([\w.]+)(?:"?>|\[ARGS\]|(\()|\s|(?=[<{]))\s*/;
const PARAMETER_START = /<parameter(?:=| name=")(\w+)"?>|<arg_key>(\w+)<\/arg_key>\s*<arg_value>/;
const PARAMETER_END = /<\/(?:parameter|arg_value)>$/;

const refused = (problem: string) => ({ ok: false, problem }) as const;
const PROSE = refused('it was prose, with no answer in the required form.');

/** The arguments for the tool `name`. A call must begin or end the message: one in the middle may be a quote. */
export function readWrittenCall(message: string, name: string): Parsed<unknown> {
  const text = withoutLastWords(withoutThoughts(message).trim());
  const whole = parseJson(text);
  if (whole !== undefined) return argumentsIn(whole, name);

  const block = finalFence(text) ?? text;
  if (block.startsWith(`${name}(`)) return readCall(block, name);
  // Prose may lead up to either form. What starts first holds the rest, which may quote the other.
  const start = block === text ? text.search(/^\{/m) : block.search(/^(?:\{|\[\s*\{)/);
  const tag = OPENING.exec(block);
  if (tag && (start < 0 || tag.index < start)) return readCall(block.slice(tag.index + tag[0].length), name);
  return start < 0 ? PROSE : readJson(block.slice(start), name);
}

/** A chat template may open the thoughts itself. Their end is then told from a quote of it by where it stands. */
const UNOPENED_THOUGHTS = /^(?:[^"]*?<\/think>|.*?(?:\n<\/think>|<\/think>(?=\r?\n)))(?=\s*\S)/s;

/** Thoughts that never end leave no answer. */
export const withoutThoughts = (message: string): string =>
  message.replace(/^\s*<think>/.test(message) ? /^.*?(?:<\/think>|$)/s : UNOPENED_THOUGHTS, '');

/** Prose after a call that begins the message. */
const withoutLastWords = (text: string): string =>
  text.search(OPENING) === 0 ? text.replace(/(<\/(?:tool_call|function_calls|function|invoke)>)[^<{}]*$/, '$1') : text;

/** Models leave line breaks and tabs in a string as they are, which JSON forbids. */
export const withEscapedBreaks = (json: string): string =>
  json.replace(/"(?:[^"\\]|\\.)*"?/gs, (text) =>
    text.replace(/[\n\r\t]/g, (mark) => JSON.stringify(mark).slice(1, -1)),
  );

function finalFence(text: string): string | undefined {
  const opening = text.endsWith('```') ? [...text.slice(0, -3).matchAll(/^ *```\w*\s/gm)].at(-1) : undefined;
  return opening && text.slice(opening.index + opening[0].length, -3).trim();
}

function readCall(written: string, name: string): Parsed<unknown> {
  let call = written.trim();
  while (CLOSING.test(call)) call = call.replace(CLOSING, '').trimEnd();
  const [head = '', called = name, bracket] = NAME.exec(call) ?? [];
  if (!isNamed(called, name)) return otherTool(name);
  const body = call.slice(head.length).replace(bracket ? /\);?$/ : '', '');
  return body.search(PARAMETER_START) === 0 ? readParameters(body) : readJson(finalFence(body) ?? body, name);
}

/** Each value is text, which the schema then reads as its type. */
function readParameters(body: string): Parsed<unknown> {
  const [, ...parts] = body.split(PARAMETER_START) as (string | undefined)[];
  const args = new Map<string, string>();
  for (let at = 0; at < parts.length; at += 3) {
    const [key, value] = [parts[at] ?? parts[at + 1] ?? '', parts[at + 2]?.trim() ?? ''];
    if (!PARAMETER_END.test(value) || args.has(key)) return refused('it was not one whole call.');
    args.set(key, value.replace(PARAMETER_END, '').trim());
  }
  return { ok: true, answer: Object.fromEntries(args) };
}

function readJson(json: string, name: string): Parsed<unknown> {
  const value = parseJson(withEscapedBreaks(json));
  return value === undefined ? refused('its JSON does not parse, or more follows it.') : argumentsIn(value, name);
}

const isNamed = (called: string, name: string) => called === name || called.endsWith(`.${name}`);

const otherTool = (name: string) => refused(`it was a call written as text, and only ${name} can be read that way.`);

/** The arguments themselves, also from inside `{ name, arguments }` and the like. */
export function argumentsIn(given: unknown, name: string): Parsed<unknown> {
  const value = unquoted(given);
  const [only, another] = Array.isArray(value) ? (value as unknown[]) : [value];
  if (!isJsonObject(only) || another !== undefined) return { ok: true, answer: value };
  const inner = only.function ?? only.arguments ?? only.parameters ?? only.input ?? only[name];
  const isWrapper = Object.keys(only).every((key) => key === name || WRAPPER_KEYS.includes(key));
  if (inner === undefined || !isWrapper) return { ok: true, answer: value };
  return typeof only.name === 'string' && !isNamed(only.name, name) ? otherTool(name) : argumentsIn(inner, name);
}

const WRAPPER_KEYS = ['id', 'type', 'name', 'function', 'arguments', 'parameters', 'input'];
