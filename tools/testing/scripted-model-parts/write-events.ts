import type { Tokens } from '@pragent/domain';
import type { ModelReply, Protocol } from './types';

interface Answer extends Pick<ModelReply, 'thinking' | 'stop'> {
  readonly id: string;
  readonly text: string;
  readonly calls: readonly { readonly id: string; readonly name: string; readonly json: string }[];
  readonly usage: Tokens;
  readonly isGateway: boolean;
}

/** Server-sent events: the answer itself, its proper ending, and the error that may come in the ending's place. */
type Events = Record<'content' | 'ending' | 'overloaded', string[]>;

/** Deltas of a few tokens each, as providers send them. */
const pieces = (text: string) => text.match(/[^]{1,24}/gu) ?? [];
const named = (type: string, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const unnamed = (fields: object) => `data: ${JSON.stringify(fields)}\n\n`;

function anthropicMessages({ id, text, calls, thinking, stop, usage }: Answer): Events {
  const blocks = [
    thinking !== undefined && {
      start: { type: 'thinking', thinking: '' },
      deltas: [
        ...pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
        { type: 'signature_delta', signature: `signed-${id}` },
      ],
    },
    text !== '' && {
      start: { type: 'text', text: '' },
      deltas: pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
    },
    ...calls.map((call) => ({
      start: { type: 'tool_use', id: call.id, name: call.name, input: {} },
      deltas: pieces(call.json).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
    })),
  ].filter((block) => block !== false);
  const promptUsage = {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
    output_tokens: 1,
  };
  const finished = calls.length > 0 ? 'tool_use' : 'end_turn';
  return {
    content: [
      named('message_start', { message: { id, role: 'assistant', content: [], usage: promptUsage } }),
      named('ping'),
      ...blocks.flatMap(({ start, deltas }, index) => [
        named('content_block_start', { index, content_block: start }),
        ...deltas.map((delta) => named('content_block_delta', { index, delta })),
        named('content_block_stop', { index }),
      ]),
    ],
    ending: [
      named('message_delta', {
        delta: { stop_reason: stop === 'length' ? 'max_tokens' : stop ? 'refusal' : finished },
        usage: { output_tokens: usage.output + usage.reasoning },
      }),
      named('message_stop'),
    ],
    overloaded: [named('error', { error: { type: 'overloaded_error', message: 'Overloaded' } })],
  };
}

const openAiUsage = (usage: Tokens, input: string, output: string) => ({
  [`${input}_tokens`]: usage.input + usage.cacheRead + usage.cacheWrite,
  [`${input}_tokens_details`]: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
  [`${output}_tokens`]: usage.output + usage.reasoning,
  [`${output}_tokens_details`]: { reasoning_tokens: usage.reasoning },
});

const gatewayUsage = (usage: Tokens) => ({
  ...openAiUsage(usage, 'prompt', 'completion'),
  prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_creation_tokens: usage.cacheWrite },
  cache_read_input_tokens: usage.cacheRead,
  cache_creation_input_tokens: usage.cacheWrite,
});

function openAiResponses({ id, text, calls, stop, usage }: Answer): Events {
  const [kind, field] = stop === 'refusal' ? ['refusal', 'refusal'] : ['output_text', 'text'];
  const message = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: kind, [field]: text }] };
  const messageEvents = [
    named('response.output_item.added', { item: { ...message, content: [] } }),
    named('response.content_part.added', { part: { type: kind, [field]: '' } }),
    ...pieces(text).map((delta) => named(`response.${kind}.delta`, { delta })),
    named('response.output_item.done', { item: message }),
  ];
  const callEvents = calls.flatMap((call) => {
    const item = { type: 'function_call', id: `fc_${call.id}`, call_id: call.id, name: call.name };
    return [
      named('response.output_item.added', { item: { ...item, arguments: '' } }),
      ...pieces(call.json).map((delta) => named('response.function_call_arguments.delta', { delta })),
      named('response.function_call_arguments.done', { arguments: call.json }),
      named('response.output_item.done', { item: { ...item, arguments: call.json } }),
    ];
  });
  const reason = { length: 'max_output_tokens', content_filter: 'content_filter' }[stop];
  const status = reason ? 'incomplete' : 'completed';
  const response = { id, status, incomplete_details: reason ? { reason } : null };
  const error = { code: 'server_is_overloaded', message: 'Overloaded' };
  return {
    content: [
      named('response.created', { response: { id } }),
      ...(text !== '' || stop === 'refusal' ? messageEvents : []),
      ...callEvents,
    ],
    ending: [named(`response.${status}`, { response: { ...response, usage: openAiUsage(usage, 'input', 'output') } })],
    overloaded: [named('response.failed', { response: { id, status: 'failed', error } })],
  };
}

function openAiCompletions({ id, text, calls, stop, usage, isGateway }: Answer): Events {
  const chunk = (delta: object, finish_reason: string | null = null) =>
    unnamed({ id, choices: [{ index: 0, delta, finish_reason }] });
  const finished = calls.length > 0 ? 'tool_calls' : 'stop';
  return {
    content: [
      chunk({ role: 'assistant', content: '', refusal: null }),
      ...pieces(text).map((piece) => chunk({ [stop === 'refusal' ? 'refusal' : 'content']: piece })),
      ...calls.flatMap((call, index) => [
        chunk({ tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }] }),
        ...pieces(call.json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ],
    ending: [
      chunk({}, stop && stop !== 'refusal' ? stop : finished),
      unnamed({ id, choices: [], usage: isGateway ? gatewayUsage(usage) : openAiUsage(usage, 'prompt', 'completion') }),
      'data: [DONE]\n\n',
    ],
    overloaded: [unnamed({ error: { type: 'server_error', message: 'Overloaded' } })],
  };
}

export const WRITERS: Record<Protocol, (answer: Answer) => Events> = {
  'anthropic-messages': anthropicMessages,
  'openai-responses': openAiResponses,
  'openai-completions': openAiCompletions,
};

/** For a client that does not stream. */
export function wholeCompletion(id, content, calls, usage) {
  const toolCalls = calls.map(({ id, name, json }) => ({ id, type: 'function', function: { name, arguments: json } }));
  const message = { role: 'assistant', content, tool_calls: toolCalls };
  return JSON.stringify({
    id,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens: usage.input, completion_tokens: usage.output },
  });
}
