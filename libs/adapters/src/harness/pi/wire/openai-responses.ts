import * as z from 'zod';
import { count, errorEnding, tokensFromTotals, type Digest, type StreamEnding } from './digest';

const itemSchema = z.looseObject({
  type: z.string(),
  status: z.string().nullish(),
  arguments: z.unknown().optional(),
  content: z.array(z.looseObject({ type: z.string() })).nullish(),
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
  usage: usageSchema.nullish(),
});

const eventSchema = z.looseObject({
  type: z.string().optional(),
  item: itemSchema.optional(),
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
    return { kind: 'stopped', reason: response.incomplete_details?.reason ?? 'incomplete' };
  }
  const refused = items.some(({ content }) => content?.some((part) => part.type === 'refusal'));
  return refused ? { kind: 'stopped', reason: 'refusal' } : { kind: 'finished' };
}

const replayItem = (item: Item) => [
  { type: 'response.output_item.added', item: { ...item, arguments: undefined } },
  ...(item.type === 'function_call' ? [{ type: 'response.function_call_arguments.delta', delta: item.arguments }] : []),
  { type: 'response.output_item.done', item },
];

export function digestOpenAiResponses(data: readonly unknown[]): Digest {
  const events = data.map((event) => eventSchema.parse(event));
  const itemsAt = (stage: string) =>
    events.flatMap(({ type, item }) => (type === `response.output_item.${stage}` && item ? [item] : []));
  const items = itemsAt('done');
  const last = events.findLast(({ type, error }) => LAST_EVENTS.includes(type ?? '') || error);
  const ending = endingOf(last, items);
  const usage = last?.response?.usage;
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
    replay: items.flatMap(replayItem),
  };
}
