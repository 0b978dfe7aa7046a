import { isDeepStrictEqual } from 'node:util';
import { dialectOf, formatOf, type ModelRequest } from './types';

/** The reasoning of each answer so far, by the id of its first call. */
export type IssuedReasoning = Map<string, unknown[]>;

const listOf = (content) => (Array.isArray(content) ? content : []);
const assistants = (messages) => messages.filter(({ role }) => role === 'assistant');

const CHAT_REASONING = {
  deepseek: (message) => (message.reasoning_content ? [message.reasoning_content] : []),
  mistral: ({ content }) => listOf(content).flatMap(({ thinking }) => thinking?.map(({ text }) => text).join('') ?? []),
  gemini: ({ tool_calls }) => [tool_calls?.[0].extra_content],
  litellm: (message) => message.thinking_blocks ?? [],
  openrouter: (message) => message.reasoning_details ?? [],
};

/** For each earlier answer in a request: the id of its first call, and the reasoning that came back with it. */
const RETURNED = {
  'anthropic-messages': ({ body }) =>
    assistants(body.messages).map(({ content }) => [
      listOf(content).find(({ type }) => type === 'tool_use')?.id,
      listOf(content).filter(({ type }) => type.endsWith('thinking')),
    ]),
  'bedrock-converse-stream': ({ body }) =>
    assistants(body.messages).map(({ content }) => [
      content.find(({ toolUse }) => toolUse)?.toolUse.toolUseId,
      content.flatMap(({ reasoningContent }) => reasoningContent ?? []),
    ]),
  'openai-completions': (request) =>
    assistants(request.body.messages).map((message) => [
      message.tool_calls?.[0].id,
      CHAT_REASONING[dialectOf(request)](message),
    ]),
  'openai-responses': ({ body: { input } }) =>
    input.map(({ type, call_id }, index) => {
      const start = input.findLastIndex((item, at) => at < index && (item.output ?? item.role === 'user'));
      return [type === 'function_call' && call_id, input.slice(start, index).filter((it) => it.type === 'reasoning')];
    }),
};

function version(pattern: RegExp, model: string): number {
  const [, major, minor = 0] = pattern.exec(model) ?? [];
  return Number(major) + Number(minor) / 100;
}

function claudeRejection(model: string, { thinking, output_config, temperature }) {
  const release = version(/claude-[a-z]+-(\d+)(?:[-.](\d{1,2})(?!\d))?/, model);
  if (release < 4.06 && thinking?.type === 'adaptive') return 'adaptive thinking is not supported on this model';
  if (release < 4.06 && !/opus-4-5/.test(model) && output_config?.effort) {
    return 'This model does not support the effort parameter.';
  }
  if (release >= 4.07 && thinking?.type === 'enabled')
    return '"thinking.type.enabled" is not supported for this model.';
  return release >= 4.07 && temperature !== undefined && '`temperature` is deprecated for this model.';
}

const hasBlankText = (messages) =>
  messages.some(({ content }) => content.length === 0 || listOf(content).some(({ text }) => text?.trim() === ''));

const takesNoEffort = (model: string) => /^gpt-[34]|^gpt-5.*-chat/.test(model);

/** In the words that the providers were seen to use. */
const RULES = {
  'anthropic-messages': ({ model, body, path }) => [
    claudeRejection(model, body),
    hasBlankText(body.messages) && 'messages: text content blocks must contain non-whitespace text',
    path.includes('RawPredict') && !body.anthropic_version && 'anthropic_version: Field required',
    path.includes('RawPredict') && body.model && 'model: Extra inputs are not permitted',
  ],
  'bedrock-converse-stream': ({ model, body, headers }) => [
    !/^(Bearer|AWS4-HMAC-SHA256) /.test(headers.authorization) && 'Authorization header is missing',
    claudeRejection(model, body.additionalModelRequestFields ?? {}),
    hasBlankText(body.messages) && 'The text field in the ContentBlock object is blank.',
    body.messages.some(({ role }, index) => role === body.messages[index - 1]?.role) &&
      'A conversation must alternate between user and assistant roles.',
  ],
  'openai-responses': ({ model, body }) => [
    body.reasoning?.summary && 'Your organization must be verified to generate reasoning summaries.',
    body.reasoning?.effort &&
      takesNoEffort(model) &&
      "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
    body.include?.length && /^gpt-[34]/.test(model) && 'Encrypted content is not supported with this model.',
    // Nothing is stored here, as for an organisation with zero data retention.
    body.input.some(
      ({ type, encrypted_content }) => type === 'reasoning' && (body.store !== false || !encrypted_content),
    ) && "Item with id 'rs_' not found. Items are not persisted when `store` is set to false.",
  ],
  'openai-completions'({ protocol, model, body }) {
    const release = version(/^gpt-(\d)(?:\.(\d+))?/, model);
    const effort = body.reasoning_effort ?? (release >= 5.06 ? 'medium' : 'none');
    const ids = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    return [
      release >= 5.04 &&
        body.tools &&
        effort !== 'none' &&
        `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
      (release >= 5 || /^o\d/.test(model)) &&
        body.max_tokens &&
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      body.reasoning_effort && takesNoEffort(model) && 'Unrecognized request argument supplied: reasoning_effort',
      protocol === 'mistral-conversations' &&
        ids.some((id) => !/^[a-zA-Z0-9]{9}$/.test(id)) &&
        'Tool call id must be a-z, A-Z, 0-9, with a length of 9.',
    ];
  },
  'google-generative-ai'({ model, body }, issued: IssuedReasoning) {
    const { thinkingLevel, thinkingBudget } = body.generationConfig?.thinkingConfig ?? {};
    const signatures = [...issued.values()].flat();
    const partsWith = (field, content) => content?.parts.filter((part) => part[field]) ?? [];
    const turns = body.contents.map((content, index) => ({
      signed: partsWith('thoughtSignature', content),
      calls: partsWith('functionCall', content),
      responses: partsWith('functionResponse', body.contents[index + 1]),
    }));
    return [
      thinkingLevel && /^gemini-2/.test(model) && 'Thinking level is not supported for this model.',
      thinkingLevel &&
        thinkingBudget !== undefined &&
        'You can only set only one of thinking budget and thinking level.',
      !/^gemini-2/.test(model) &&
        turns.some(({ calls }) => calls[0] && !calls[0].thoughtSignature) &&
        'Function call is missing a thought_signature in functionCall parts.',
      turns.some(({ signed }) => signed.some((part) => !signatures.includes(part.thoughtSignature))) &&
        'Corrupted thought signature.',
      turns.some(({ calls, responses }) => calls.length !== responses.length) &&
        'Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.',
    ];
  },
};

/** Why the real provider would answer `request` with status 400, if it would. */
export function rejectionOf(request: ModelRequest, issued: IssuedReasoning): string | undefined {
  const format = formatOf(request.protocol);
  const isChanged = RETURNED[format]?.(request).some(
    ([id, reasoning]) =>
      issued.has(id) && !isDeepStrictEqual(structuredClone(reasoning), structuredClone(issued.get(id))),
  );
  const changed = isChanged && 'The reasoning of an earlier answer must be passed back to the API, unchanged.';
  return [...RULES[format](request, issued), changed].find(Boolean);
}
