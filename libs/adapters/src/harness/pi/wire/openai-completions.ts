import type { Tokens } from '@pragent/domain';
import * as z from 'zod';
import { filteredCategories } from './azure-filter';
import { joinReasoning, reasoningSchema } from './chat-reasoning';
import {
  count,
  endingOf,
  errorEnding,
  newCallId,
  parseArguments,
  returnedArguments,
  textField,
  tokensFromTotals,
  type Digest,
  type WireObject,
  type SentCall,
  type StreamEnding,
  type ModelTurn,
} from './digest';

const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_tokens_details: z
    .object({ cached_tokens: count, cache_write_tokens: count, cache_creation_tokens: count })
    .nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
  // DeepSeek's and Kimi's names for reads, and Anthropic's names, which gateways pass on.
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const callSchema = z.object({
  index: z.number().nullish(),
  // Mistral writes a missing id as the word.
  id: textField.transform((id) => (id === 'null' ? '' : id)),
  function: z.object({ name: textField, arguments: z.unknown().optional() }).nullish(),
  // Gemini's signature, as Google and as LiteLLM send it.
  extra_content: z.unknown().optional(),
  provider_specific_fields: z.unknown().optional(),
});

/** Mistral's reasoning models send a list of these. */
const partSchema = z.object({
  text: textField,
  thinking: z.array(z.object({ text: textField })).catch([]),
  signature: z.string().nullish(),
});

const deltaSchema = reasoningSchema.extend({
  content: z.union([z.string().transform((text) => [partSchema.parse({ text })]), z.array(partSchema)]).nullish(),
  refusal: textField,
  tool_calls: z.array(callSchema).nullish(),
});

const choiceSchema = z.object({
  delta: deltaSchema.nullish(),
  finish_reason: z.string().nullish(),
  // OpenRouter's, with the reason that the model's own provider gave.
  native_finish_reason: textField,
  content_filter_results: z.unknown().optional(),
  usage: usageSchema.nullish(),
  error: z.unknown().optional(),
});

const chunkSchema = z.object({
  choices: z.array(choiceSchema).nullish(),
  usage: usageSchema.nullish(),
  error: z.unknown().optional(),
});

const FINISHING = ['stop', 'tool_calls', 'function_call', 'end', 'end_turn', 'eos', 'eos_token'];

type Choice = z.infer<typeof choiceSchema>;

interface GrowingCall extends SentCall {
  readonly index?: number | null;
  readonly givenId: string;
  name: string;
  json: string;
  readonly signatures: WireObject;
}

/** Some servers give every call the same index or none, and some no id. A name then shows where the next starts. */
const startsAnother = (call: GrowingCall, { id, name, json }: SentCall) =>
  name !== '' &&
  call.name !== '' &&
  ((id !== '' && id !== call.givenId) ||
    (json !== '' && call.json.trimEnd().endsWith('}') && parseArguments(call.json) !== undefined));

function joinCalls(parts: readonly z.infer<typeof callSchema>[]): GrowingCall[] {
  const calls: GrowingCall[] = [];
  for (const { index, id, function: part, ...signatures } of parts) {
    const sent = part?.arguments ?? '';
    const piece = { id, name: part?.name ?? '', json: typeof sent === 'string' ? sent : JSON.stringify(sent) };
    const atIndex = calls.filter((known) => known.index === index);
    let call = atIndex.findLast((known) => id !== '' && known.givenId === id) ?? atIndex.at(-1);
    if (!call || startsAnother(call, piece)) {
      const isUsable = id !== '' && !calls.some((known) => known.id === id);
      calls.push((call = { index, givenId: id, id: isUsable ? id : newCallId(), name: '', json: '', signatures: {} }));
    }
    call.name ||= piece.name;
    call.json += piece.json;
    for (const [field, value] of Object.entries(signatures)) if (value) call.signatures[field] = value;
  }
  return calls;
}

function turnOf(deltas: readonly z.infer<typeof deltaSchema>[]): ModelTurn {
  const parts = deltas.flatMap(({ content }) => content ?? []);
  const text = parts.map((part) => part.text).join('');
  const thought = parts.flatMap(({ thinking }) => thinking.map((piece) => piece.text)).join('');
  const signature = parts.findLast((part) => part.signature)?.signature;
  const content = [
    { type: 'thinking', thinking: [{ type: 'text', text: thought }], signature },
    ...(text === '' ? [] : [{ type: 'text', text }]),
  ];
  const calls = joinCalls(deltas.flatMap((delta) => delta.tool_calls ?? []));
  const tool_calls = calls.map(({ id, name, json, signatures }) => ({
    id,
    type: 'function',
    function: { name, arguments: returnedArguments(json) },
    ...signatures,
  }));
  const { thinking, fields } = joinReasoning(deltas);
  const native = { ...fields, ...((thought || signature) && { content }), ...(calls.length > 0 && { tool_calls }) };
  return { thinking: thinking || thought, text, calls, native };
}

/** A gateway may give one count under several names. */
const tokensOf = ({ prompt_tokens_details: details, ...usage }: z.infer<typeof usageSchema>): Tokens =>
  tokensFromTotals({
    input: usage.prompt_tokens,
    // Some providers count reasoning only in the total.
    output: Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens),
    reasoning: usage.completion_tokens_details?.reasoning_tokens ?? 0,
    cacheRead:
      details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens || usage.cache_read_input_tokens,
    cacheWrite: details?.cache_write_tokens || details?.cache_creation_tokens || usage.cache_creation_input_tokens,
  });

function endingFor(choices: readonly Choice[]): StreamEnding {
  const last = choices.findLast((choice) => choice.finish_reason);
  if (!last?.finish_reason) return { kind: 'cut' };
  const { finish_reason: reason, native_finish_reason: native } = last;
  const refusal = choices.map(({ delta }) => delta?.refusal ?? '').join('');
  if (refusal) return endingOf('refusal', [], [refusal]);
  if (/refusal|malformed/i.test(native)) return endingOf(native, []);
  if (reason.endsWith('error'))
    return errorEnding({ finish_reason: reason, native_finish_reason: native || undefined });
  return endingOf(reason, FINISHING, [
    native === reason ? '' : native,
    filteredCategories(last.content_filter_results),
  ]);
}

export function digestOpenAiCompletions(data: readonly unknown[]): Digest {
  const chunks = data.map((chunk) => chunkSchema.parse(chunk));
  const choices = chunks.flatMap((chunk) => chunk.choices?.[0] ?? []);
  const usage = [...choices, ...chunks].findLast((part) => part.usage)?.usage;
  const error = [...chunks, ...choices].find((part) => part.error)?.error;
  return {
    ending: error ? errorEnding(error) : endingFor(choices),
    tokens: usage ? tokensOf(usage) : undefined,
    turn: turnOf(choices.flatMap(({ delta }) => delta ?? [])),
  };
}
