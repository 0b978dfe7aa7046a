import { randomUUID } from 'node:crypto';
import type { Tokens } from '@pragent/domain';
import * as z from 'zod';
import { count, endingOf, errorEnding, tokensFromTotals, type Digest, type StreamEnding } from './digest';

const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z
    .object({ cached_tokens: count, cache_write_tokens: count, cache_creation_tokens: count })
    .nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
  // DeepSeek's name for reads, and Anthropic's names, which gateways pass on.
  prompt_cache_hit_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const callSchema = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});

/** Mistral's reasoning models send a list of parts. */
const textParts = z
  .array(z.object({ text: z.string().optional() }))
  .transform((parts) => parts.map(({ text = '' }) => text).join(''));

const deltaSchema = z.looseObject({
  content: z.union([z.string(), textParts]).nullish(),
  tool_calls: z.array(callSchema).nullish(),
  reasoning_details: z.array(z.unknown()).nullish(),
});

const choiceSchema = z.object({
  delta: deltaSchema.nullish(),
  finish_reason: z.string().nullish(),
  usage: usageSchema.nullish(),
});

const chunkSchema = z.object({
  choices: z.array(choiceSchema).nullish(),
  usage: usageSchema.nullish(),
  error: z.unknown().optional(),
});

const FINISHING = ['stop', 'tool_calls', 'function_call', 'end', 'end_turn', 'eos', 'eos_token'];

function joinCalls(parts: readonly z.infer<typeof callSchema>[]) {
  const calls: { index?: number | null; id: string; function: { name: string; arguments: string } }[] = [];
  for (const { index, id, function: part } of parts) {
    // Some servers give every call the same index, or none: a name under a new id starts another.
    let call = calls.findLast((known) => known.index === index && (!id || !part?.name || known.id === id));
    if (!call) calls.push((call = { index, id: id || randomUUID(), function: { name: '', arguments: '' } }));
    const json = part?.arguments ?? '';
    call.function.name ||= part?.name ?? '';
    call.function.arguments += typeof json === 'string' ? json : JSON.stringify(json);
  }
  return calls.map((call, index) => ({ ...call, index }));
}

/** A gateway may give one count under several names. */
const tokensOf = ({ prompt_tokens_details: details, ...usage }: z.infer<typeof usageSchema>): Tokens =>
  tokensFromTotals({
    input: usage.prompt_tokens,
    // Some providers count reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens),
    reasoning: usage.completion_tokens_details?.reasoning_tokens ?? 0,
    cacheRead: details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cache_read_input_tokens,
    cacheWrite: details?.cache_write_tokens || details?.cache_creation_tokens || usage.cache_creation_input_tokens,
  });

function endingFor(reason: string | null | undefined, error: unknown, refusal: string): StreamEnding {
  if (error || reason?.endsWith('error')) return errorEnding(error ?? { finish_reason: reason });
  return endingOf(reason && refusal ? 'refusal' : reason, FINISHING);
}

export function digestOpenAiCompletions(data: readonly unknown[]): Digest {
  const chunks = data.map((chunk) => chunkSchema.parse(chunk));
  const choices = chunks.flatMap((chunk) => chunk.choices?.[0] ?? []);
  const deltas = choices.map((choice) => choice.delta ?? {});
  const joined = (field: string) => deltas.map(({ [field]: text }) => (typeof text === 'string' ? text : '')).join('');
  const reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  const usage = [...choices, ...chunks].findLast((part) => part.usage)?.usage;
  const refusal = joined('refusal');
  const delta = {
    ...Object.fromEntries(['reasoning_content', 'reasoning', 'reasoning_text'].map((field) => [field, joined(field)])),
    content: joined('content') + refusal,
    tool_calls: joinCalls(deltas.flatMap((part) => part.tool_calls ?? [])),
    reasoning_details: deltas.flatMap((part) => part.reasoning_details ?? []),
  };
  return {
    ending: endingFor(reason, chunks.find((chunk) => chunk.error)?.error, refusal),
    tokens: usage ? tokensOf(usage) : undefined,
    // Mistral's SDK insists on the fields beside the delta.
    replay: [{ id: '', model: '', choices: [{ index: 0, delta, finish_reason: null }] }],
  };
}
