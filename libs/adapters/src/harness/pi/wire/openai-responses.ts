import * as z from 'zod';
import { filteredCategories } from './azure-filter';
import {
  count,
  EMPTY_TEXT,
  errorEnding,
  isEmpty,
  newCallId,
  returnedArguments,
  textField,
  tokensFromTotals,
  type Digest,
  type WireObject,
  type StreamEnding,
  type ModelTurn,
} from './digest';

const partsSchema = z.array(z.looseObject({ type: z.string() })).nullish();

const itemSchema = z.looseObject({
  type: z.string(),
  status: z.string().nullish(),
  content: partsSchema,
  summary: partsSchema,
});

const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
  output_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});

const responseSchema = z.object({
  status: z.string().nullish(),
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  content_filters: z.unknown().optional(),
  usage: usageSchema.nullish(),
});

const eventSchema = z.looseObject({
  type: z.string().optional(),
  item: itemSchema.optional(),
  delta: z.unknown().optional(),
  response: responseSchema.optional(),
});

type Item = z.infer<typeof itemSchema>;
type ResponsesEvent = z.infer<typeof eventSchema>;

const LAST_EVENTS = ['response.completed', 'response.incomplete', 'response.failed', 'error'];

function endingOf(last: ResponsesEvent | undefined, items: readonly Item[]): StreamEnding {
  if (!last) return { kind: 'cut' };
  const { type, response } = last;
  if (!response || type === 'response.failed' || response.status === 'failed' || response.status === 'cancelled') {
    return errorEnding(response?.error ?? last);
  }
  if (type === 'response.incomplete' || [response, ...items].some(({ status }) => status === 'incomplete')) {
    const explanation = filteredCategories(response.content_filters);
    return { kind: 'stopped', reason: response.incomplete_details?.reason ?? 'incomplete', explanation };
  }
  const refusal = items.flatMap(({ content }) => content ?? []).find((part) => part.type === 'refusal');
  if (!refusal) return { kind: 'finished' };
  return { kind: 'stopped', reason: 'refusal', explanation: textField.parse(refusal.refusal) };
}

const textOf = (parts: Item['content']) => (parts ?? []).map((part) => textField.parse(part.text)).join('');

/** Nothing is stored, so reasoning that did not come along cannot be named later, nor can the items that it led to. */
function withoutLostReasoning(items: readonly Item[]): readonly WireObject[] {
  const isLost = (item: Item) => item.type === 'reasoning' && !item.encrypted_content && !textOf(item.content);
  if (!items.some(isLost)) return items;
  return items
    .filter(({ type }) => type !== 'reasoning')
    .map((item) =>
      item.type === 'message'
        ? { role: 'assistant', content: textOf(item.content), phase: item.phase }
        : { ...item, id: undefined },
    );
}

function turnOf(done: readonly Item[]): ModelTurn {
  const items = done.map((item): Item =>
    item.type === 'function_call' ? { ...item, call_id: textField.parse(item.call_id) || newCallId() } : item,
  );
  const all = (type: string) => items.filter((item) => item.type === type);
  const jsonOf = ({ arguments: json = '' }: Item) => (typeof json === 'string' ? json : JSON.stringify(json));
  const said = {
    thinking: all('reasoning')
      .map(({ summary, content }) => textOf(content) || textOf(summary))
      .join('\n'),
    text: all('message')
      .map(({ content }) => textOf(content))
      .join('\n'),
    calls: all('function_call').map((item) => ({
      id: textField.parse(item.call_id),
      name: textField.parse(item.name),
      json: jsonOf(item),
    })),
  };
  // Reasoning is refused without the item that followed it.
  if (isEmpty(said)) return { ...said, native: [{ role: 'assistant', content: EMPTY_TEXT }] };
  const returned = items.map((item) =>
    item.type === 'function_call' ? { ...item, arguments: returnedArguments(jsonOf(item)) } : item,
  );
  return { ...said, native: withoutLostReasoning(returned) };
}

export function digestOpenAiResponses(data: readonly unknown[]): Digest {
  const events = data.map((event) => eventSchema.parse(event));
  const itemsAt = (stage: string) =>
    events.flatMap(({ type, item }) => (type === `response.output_item.${stage}` && item ? [item] : []));
  const items = itemsAt('done');
  const last = events.findLast(({ type, error }) => LAST_EVENTS.includes(type ?? '') || error);
  const ending = endingOf(last, items);
  const usage = last?.response?.usage;
  const sinceLastItem = events.slice(events.findLastIndex(({ type }) => type === 'response.output_item.done') + 1);
  return {
    ending: ending.kind === 'finished' && itemsAt('added').length > items.length ? { kind: 'cut' } : ending,
    tokens: usage
      ? tokensFromTotals({
          input: usage.input_tokens,
          output: usage.output_tokens,
          reasoning: usage.output_tokens_details?.reasoning_tokens ?? 0,
          cacheRead: usage.input_tokens_details?.cached_tokens ?? 0,
          cacheWrite: usage.input_tokens_details?.cache_write_tokens ?? 0,
        })
      : undefined,
    turn: turnOf(items),
    unfinished: sinceLastItem.map(({ delta }) => textField.parse(delta)).join(''),
  };
}
