import { crc32 } from 'node:zlib';
import type { Tokens } from '@pragent/domain';
import { dialectOf, isGateway, type ModelReply, type ModelRequest } from './types';

interface Answer extends Pick<ModelReply, 'thinking' | 'redacted' | 'stop'> {
  readonly id: string;
  readonly text: string;
  readonly calls: readonly { readonly id: string; readonly name: string; readonly json: string }[];
  readonly usage: Tokens;
  readonly request: ModelRequest;
}

/** The answer itself, its proper ending, and the error that may come in the ending's place. */
interface Events extends Record<'content' | 'ending' | 'overloaded', (string | Buffer)[]> {
  /** What a later request must hold of this answer's reasoning, in the form of `reasoningIn`. */
  readonly reasoning: unknown[];
}

export const REFUSAL = 'I cannot help with that.';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const present = (...items) => items.filter(Boolean);

/** Claude's reasoning, as its own protocol has it. */
const thinkingBlocks = ({ id, thinking, redacted }: Answer) =>
  present(
    thinking !== undefined && { type: 'thinking', thinking, signature: `signed-${id}` },
    redacted && { type: 'redacted_thinking', data: base64(`redacted-${id}`) },
  );

/** Deltas of a few tokens each, as providers send them. */
const pieces = (text: string) => text.match(/[^]{1,24}/gu) ?? [];
const named = (type: string, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const unnamed = (fields: object) => `data: ${JSON.stringify(fields)}\n\n`;

function anthropicMessages(answer: Answer): Events {
  const { id, text, calls, stop, usage } = answer;
  const reasoning = thinkingBlocks(answer);
  const blocks = [
    ...reasoning.map((block) =>
      block.type === 'thinking'
        ? {
            start: { type: 'thinking', thinking: '', signature: '' },
            deltas: [
              ...pieces(block.thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
              { type: 'signature_delta', signature: block.signature },
            ],
          }
        : { start: block, deltas: [] },
    ),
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
  const refused = {
    stop_reason: 'refusal',
    stop_details: { type: 'refusal', category: 'cyber', explanation: REFUSAL },
  };
  return {
    reasoning,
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
        delta: stop && stop !== 'length' ? refused : { stop_reason: stop ? 'max_tokens' : finished },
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

function openAiResponses({ id, text, calls, thinking, stop, usage, request }: Answer): Events {
  const isIncluded = request.body.include?.includes('reasoning.encrypted_content');
  const thought = { type: 'reasoning', id: `rs_${id}`, summary: [] };
  const reasoning = present(
    thinking !== undefined && { ...thought, ...(isIncluded && { encrypted_content: base64(`${id}: ${thinking}`) }) },
  );
  const [kind, field] = stop === 'refusal' ? ['refusal', 'refusal'] : ['output_text', 'text'];
  const content = [{ type: kind, [field]: text, ...(kind === 'output_text' && { annotations: [], logprobs: [] }) }];
  const message = { type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content };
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
    reasoning: isIncluded ? reasoning : [],
    content: [
      named('response.created', { response: { id } }),
      ...reasoning.flatMap((item) => [
        named('response.output_item.added', { item: thought }),
        named('response.output_item.done', { item }),
      ]),
      ...(text !== '' || stop === 'refusal' ? messageEvents : []),
      ...callEvents,
    ],
    ending: [named(`response.${status}`, { response: { ...response, usage: openAiUsage(usage, 'input', 'output') } })],
    overloaded: [named('response.failed', { response: { id, status: 'failed', error } })],
  };
}

/** Each dialect's reasoning: the deltas that carry it, what a call carries of it, and what must come back. */
const DIALECTS = {
  deepseek: ({ thinking }: Answer) => ({
    deltas: pieces(thinking ?? '').map((piece) => ({ reasoning_content: piece })),
    reasoning: present(thinking),
  }),
  mistral: ({ thinking }: Answer) => ({
    deltas: pieces(thinking ?? '').map((text) => ({
      content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }],
    })),
    reasoning: present(thinking),
  }),
  gemini({ id }: Answer) {
    const extra_content = { google: { thought_signature: base64(`signed-${id}`) } };
    return { deltas: [], onFirstCall: { extra_content }, reasoning: [extra_content] };
  },
  litellm: (answer: Answer) => ({
    deltas: thinkingBlocks(answer).flatMap((block) =>
      block.type === 'thinking'
        ? [
            ...pieces(block.thinking).map((thinking) => ({
              reasoning_content: thinking,
              thinking_blocks: [{ type: 'thinking', thinking, signature: '' }],
            })),
            { reasoning_content: '', thinking_blocks: [{ ...block, thinking: '' }] },
          ]
        : { thinking_blocks: [block] },
    ),
    reasoning: thinkingBlocks(answer),
  }),
  openrouter({ id, thinking, redacted }: Answer) {
    const [format, signature] = ['anthropic-claude-v1', `signed-${id}`];
    const shown = { type: 'reasoning.text', format, index: 0 };
    const hidden = redacted && { type: 'reasoning.encrypted', data: base64(`redacted-${id}`), format, index: 1 };
    return {
      deltas: present(
        ...pieces(thinking ?? '').map((text) => ({ reasoning: text, reasoning_details: [{ ...shown, text }] })),
        thinking && { reasoning_details: [{ ...shown, signature }] },
        hidden && { reasoning_details: [hidden] },
      ),
      reasoning: present(thinking && { ...shown, text: thinking, signature }, hidden),
    };
  },
};

function openAiCompletions(answer: Answer): Events {
  const { id, text, calls, stop, usage, request } = answer;
  const { deltas, onFirstCall, reasoning } = DIALECTS[dialectOf(request)](answer);
  const chunk = (delta: object, finish_reason: string | null = null) =>
    unnamed({ id, choices: [{ index: 0, delta, finish_reason }] });
  const opening = ({ id, name }, index) => ({ index, id, type: 'function', function: { name, arguments: '' } });
  const finished = calls.length > 0 ? 'tool_calls' : 'stop';
  const counts = isGateway(request) ? gatewayUsage(usage) : openAiUsage(usage, 'prompt', 'completion');
  return {
    reasoning,
    content: [
      chunk({ role: 'assistant', content: '', refusal: null }),
      ...deltas.map((delta) => chunk(delta)),
      ...pieces(text).map((piece) => chunk({ [stop === 'refusal' ? 'refusal' : 'content']: piece })),
      ...calls.flatMap((call, index) => [
        chunk({ tool_calls: [{ ...opening(call, index), ...(index === 0 && onFirstCall) }] }),
        ...pieces(call.json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
      ]),
    ],
    ending: [
      chunk({}, stop && stop !== 'refusal' ? stop : finished),
      unnamed({ id, choices: [], usage: counts }),
      'data: [DONE]\n\n',
    ],
    overloaded: [unnamed({ error: { type: 'server_error', message: 'Overloaded' } })],
  };
}

/** Gemini sends a call whole and without an id, and signs the first. */
function google({ id, text, calls, thinking, stop, usage }: Answer): Events {
  const chunk = (part: object, candidate = {}, rest = {}) =>
    unnamed({ candidates: [{ content: { role: 'model', parts: [part] }, ...candidate }], ...rest });
  const signed = { thoughtSignature: base64(`signed-${id}`) };
  const finishReason =
    {
      length: 'MAX_TOKENS',
      refusal: 'PROHIBITED_CONTENT',
      content_filter: 'SAFETY',
      malformed_call: 'MALFORMED_FUNCTION_CALL',
    }[stop] ?? 'STOP';
  const usageMetadata = {
    promptTokenCount: usage.input + usage.cacheRead + usage.cacheWrite,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
    thoughtsTokenCount: usage.reasoning,
  };
  return {
    reasoning: [signed.thoughtSignature],
    content: [
      ...pieces(thinking ?? '').map((piece) => chunk({ text: piece, thought: true })),
      ...pieces(text).map((piece) => chunk({ text: piece })),
      ...calls.map(({ name, json }, index) =>
        chunk({ functionCall: { name, args: JSON.parse(json) }, ...(index === 0 && signed) }),
      ),
    ],
    ending: [chunk({ text: '', ...(calls.length === 0 && signed) }, { finishReason }, { usageMetadata })],
    overloaded: [unnamed({ error: { code: 503, message: 'Overloaded', status: 'UNAVAILABLE' } })],
  };
}

/** https://smithy.io/2.0/aws/amazon-eventstream.html */
function awsFrame(kind: 'event' | 'exception', name: string, payload: object): Buffer {
  const sized = (text: string, bytes: number) => {
    const size = Buffer.alloc(bytes);
    size.writeUIntBE(text.length, 0, bytes);
    return [size, Buffer.from(text)];
  };
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const checked = (...parts: Buffer[]) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);
  const fields = { ':message-type': kind, [`:${kind}-type`]: name, ':content-type': 'application/json' };
  const headers = Buffer.concat(
    Object.entries(fields).flatMap(([key, value]) => [...sized(key, 1), Buffer.of(7), ...sized(value, 2)]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  return checked(checked(word(16 + headers.length + body.length), word(headers.length)), headers, body);
}

function bedrock(answer: Answer): Events {
  const { text, calls, stop, usage } = answer;
  const event = (name: string, payload: object) => awsFrame('event', name, payload);
  const reasoning = thinkingBlocks(answer).map(({ thinking, signature, data }) =>
    data ? { redactedContent: data } : { reasoningText: { text: thinking, signature } },
  );
  const blocks = present(
    ...reasoning.map(({ reasoningText: shown, ...hidden }) => ({
      deltas: (shown
        ? [...pieces(shown.text).map((text) => ({ text })), { signature: shown.signature }]
        : [hidden]
      ).map((reasoningContent) => ({ reasoningContent })),
    })),
    text && { deltas: pieces(text).map((piece) => ({ text: piece })) },
    ...calls.map(({ id, name, json }) => ({
      start: { toolUse: { toolUseId: id, name } },
      deltas: pieces(json).map((input) => ({ toolUse: { input } })),
    })),
  );
  const stopReason =
    {
      length: 'max_tokens',
      refusal: 'guardrail_intervened',
      content_filter: 'content_filtered',
      malformed_call: 'malformed_tool_use',
    }[stop] ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
  const counts = {
    inputTokens: usage.input,
    outputTokens: usage.output + usage.reasoning,
    cacheReadInputTokens: usage.cacheRead,
    cacheWriteInputTokens: usage.cacheWrite,
  };
  return {
    reasoning,
    content: [
      event('messageStart', { role: 'assistant' }),
      ...blocks.flatMap(({ start, deltas }, contentBlockIndex) =>
        present(
          start && event('contentBlockStart', { contentBlockIndex, start }),
          ...deltas.map((delta) => event('contentBlockDelta', { contentBlockIndex, delta })),
          event('contentBlockStop', { contentBlockIndex }),
        ),
      ),
    ],
    ending: [event('messageStop', { stopReason }), event('metadata', { usage: counts, metrics: { latencyMs: 1 } })],
    overloaded: [awsFrame('exception', 'serviceUnavailableException', { message: 'Overloaded' })],
  };
}

export const WRITERS: Record<string, (answer: Answer) => Events> = {
  'anthropic-messages': anthropicMessages,
  'openai-responses': openAiResponses,
  'openai-completions': openAiCompletions,
  'google-generative-ai': google,
  'bedrock-converse-stream': bedrock,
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
