import type { WireObject } from './wire/digest';

/**
 * Fields that a request can do without, and the words with which an endpoint refuses each. No catalogue knows every
 * deployment, gateway and local server, so its own answer decides.
 */
const OPTIONAL_FIELDS: Readonly<Record<string, RegExp>> = {
  reasoning: /reasoning\.effort|'reasoning'|does not support thinking/i,
  reasoning_effort: /reasoning.?effort|does not support thinking/i,
  include: /encrypted content is not supported|"param": ?"include/i,
  thinkingConfig: /thinking.?(level|budget|config)/i,
  prompt_mode: /prompt.mode/i,
  prompt_cache_key: /prompt_cache_key/,
  prompt_cache_breakpoint: /prompt_cache_breakpoint/,
  eager_input_streaming: /eager_input_streaming/,
};

const listOf = (value: unknown) => (Array.isArray(value) ? (value as WireObject[]) : []);

/** The objects of a request that can hold one. A tool's schema and a call's arguments are not among them. */
const holdersIn = (payload: WireObject): WireObject[] => [
  payload,
  (payload.generationConfig ?? {}) as WireObject,
  ...listOf(payload.tools),
  ...listOf(payload.input).flatMap(({ content }) => listOf(content)),
];

export function dropFields(payload: WireObject, names: readonly string[]): void {
  for (const holder of holdersIn(payload)) for (const name of names) holder[name] = undefined;
}

/** The optional fields of the request `sent` that the error `answer` refuses. */
export function fieldsRefusedBy(answer: string, sent: string): string[] {
  const holders = holdersIn(JSON.parse(sent) as WireObject);
  return Object.entries(OPTIONAL_FIELDS)
    .filter(([name, words]) => words.test(answer) && holders.some((holder) => name in holder))
    .map(([name]) => name);
}
