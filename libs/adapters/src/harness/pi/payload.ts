import { dropFields } from './optional-fields';
import { reasoningFields } from './reasoning';
import { memosIn } from './reply';
import type { ModelCall } from './start-stream';
import type { PiOptions } from './target';
import type { WireObject, ModelTurn } from './wire/digest';

interface WireMessage extends WireObject {
  readonly role?: string;
  readonly content?: string | WireObject[] | null;
  tool_calls?: WireObject[];
  readonly parts?: { readonly functionCall?: WireObject; readonly functionResponse?: WireObject }[];
}

/** The parts of a request body, fresh from pi, that are changed in place. */
export interface Payload extends WireObject {
  readonly tools?: WireObject[];
  readonly system?: WireObject[];
  readonly messages?: WireMessage[];
  readonly input?: WireMessage[];
  readonly contents?: WireMessage[];
}

const isModels = (message?: WireMessage) =>
  message?.role === 'assistant' || message?.role === 'model' || message?.type === 'function_call';

/** Puts the model's messages back as it sent them. On Responses, one message is a row of items. */
function restoreTurns(history: WireMessage[], turns: readonly (ModelTurn['native'] | undefined)[]): void {
  let turn = -1;
  const restored = history.flatMap((message, index): WireMessage | readonly WireMessage[] => {
    if (!isModels(message)) return message;
    const isFirst = !isModels(history[index - 1]);
    const native = turns[isFirst ? ++turn : turn];
    if (!Array.isArray(native)) return { ...message, ...(native as WireObject | undefined) };
    return isFirst ? (native as WireMessage[]) : [];
  });
  history.splice(0, Infinity, ...restored);
}

/** Gemini's results go by their order, and also by an id where the call had one. */
function matchCallIds(contents: readonly WireMessage[]): void {
  for (const [index, { parts = [] }] of contents.entries()) {
    const results =
      contents[index + 1]?.parts?.flatMap(({ functionResponse: result }) => (result ? [result] : [])) ?? [];
    const calls = parts.flatMap(({ functionCall: call }) => (call ? [call] : []));
    for (const [position, result] of results.entries()) result.id = calls[position]?.id;
  }
}

/** Mistral's calls keep their position in a request too. */
function numberCalls(message: WireMessage): void {
  message.tool_calls &&= message.tool_calls.map((call, index) => ({ ...call, index }));
}

const blocksOf = (message?: WireMessage): WireObject[] => (Array.isArray(message?.content) ? message.content : []);

const firstUserBlocks = (payload: Payload) =>
  blocksOf((payload.messages ?? payload.input)?.find(({ role }) => role === 'user'));

/** pi marks the last tool, which the system prompt's mark covers already. */
function moveMarkToShared(payload: Payload): void {
  const tool = payload.tools?.at(-1);
  const [shared] = firstUserBlocks(payload);
  if (!tool?.cache_control || !shared) return;
  shared.cache_control = tool.cache_control;
  delete tool.cache_control;
}

/** Over chat completions pi marks no tool result, so each would be paid in full at every later step. */
function markLastToolResult(payload: Payload): void {
  const last = payload.messages?.at(-1);
  // LiteLLM takes this mark from the message, and not from its content.
  if (last?.role === 'tool') last.cache_control = firstUserBlocks(payload)[0]?.cache_control;
}

function addCachePoints(payload: Payload, cacheTtl: PiOptions['cacheTtl']): void {
  const point = { cachePoint: { type: 'default', ...(cacheTtl === '1h' && { ttl: cacheTtl }) } };
  payload.system?.push(point);
  blocksOf(payload.messages?.at(-1)).push(point);
  const opening = firstUserBlocks(payload);
  if (opening[1] !== point) opening.splice(1, 0, point);
}

function placeCacheMarks(payload: Payload, { target: { model, caching }, options }: ModelCall): void {
  if (caching === 'breakpoints') {
    Object.assign(firstUserBlocks(payload)[0] ?? {}, { prompt_cache_breakpoint: { mode: 'explicit' } });
  }
  if (caching !== 'marks') return;
  if (model.api === 'bedrock-converse-stream') return addCachePoints(payload, options.cacheTtl);

  moveMarkToShared(payload);
  if (model.api === 'anthropic-messages') return;
  markLastToolResult(payload);
  // pi adds OpenAI's own cache fields beside one-hour marks.
  delete payload.prompt_cache_key;
  delete payload.prompt_cache_retention;
}

export function shapePayload(payload: Payload, call: ModelCall, refusedFields: readonly string[]): Payload {
  const turns = memosIn(call.context.messages).map((memo) => memo?.native);
  restoreTurns(payload.messages ?? payload.input ?? payload.contents ?? [], turns);
  matchCallIds(payload.contents ?? []);
  if (call.target.model.api === 'mistral-conversations') payload.messages?.forEach(numberCalls);
  placeCacheMarks(payload, call);
  Object.assign(payload, reasoningFields(call, payload));
  dropFields(payload, refusedFields);
  return payload;
}
