import type { IncomingHttpHeaders } from 'node:http';
import { formatOf, type ModelRequest, type Protocol } from './types';

const textOf = (content): string =>
  typeof content === 'string'
    ? content
    : (content ?? []).flatMap((block) => (block.cachePoint ? [] : (block.text ?? ''))).join('\n');

/** Each protocol's conversation as `{ role, text }`, where a tool result has the role `tool`. */
const CONVERSATIONS = {
  'anthropic-messages': (body) => [
    { role: 'system', text: textOf(body.system) },
    ...body.messages.flatMap(({ role, content }) =>
      content[0]?.type === 'tool_result'
        ? content.map((block) => ({ role: 'tool', text: textOf(block.content) }))
        : { role, text: textOf(content) },
    ),
  ],
  'openai-responses': (body) =>
    body.input.map((item) =>
      item.type === 'function_call_output'
        ? { role: 'tool', text: textOf(item.output) }
        : { role: item.role ?? 'assistant', text: textOf(item.content) },
    ),
  'openai-completions': (body) => body.messages.map(({ role, content }) => ({ role, text: textOf(content) })),
  'google-generative-ai': (body) => [
    { role: 'system', text: textOf(body.systemInstruction?.parts) },
    ...body.contents.flatMap(({ role, parts }) =>
      parts[0]?.functionResponse
        ? parts.map(({ functionResponse: { response } }) => ({ role: 'tool', text: response.output ?? response.error }))
        : { role: role === 'model' ? 'assistant' : role, text: textOf(parts) },
    ),
  ],
  'bedrock-converse-stream': (body) => [
    { role: 'system', text: textOf(body.system) },
    ...body.messages.flatMap(({ role, content }) =>
      content[0]?.toolResult
        ? content.flatMap(({ toolResult }) => (toolResult ? { role: 'tool', text: textOf(toolResult.content) } : []))
        : { role, text: textOf(content) },
    ),
  ],
};

const ROUTES: [RegExp, Protocol][] = [
  [/\/v1\/messages$/, 'anthropic-messages'],
  [/\/publishers\/anthropic\/models\/(.+):streamRawPredict$/, 'anthropic-messages'],
  [/\/openai(?:\/v1)?\/responses$/, 'azure-openai-responses'],
  [/\/v1\/responses$/, 'openai-responses'],
  [/\/v1\/chat\/completions$/, 'openai-completions'],
  [/\/publishers\/google\/models\/(.+):streamGenerateContent$/, 'google-vertex'],
  [/\/v1beta\/models\/(.+):streamGenerateContent$/, 'google-generative-ai'],
  [/\/model\/([^/]+)\/converse-stream$/, 'bedrock-converse-stream'],
];

/** The protocol that is served at `path`, and the model if the path names it. */
export function routeOf(path: string, headers: IncomingHttpHeaders) {
  for (const [pattern, protocol] of ROUTES) {
    const [matched, model] = pattern.exec(path.split('?')[0]) ?? [];
    if (!matched) continue;
    const isMistral = protocol === 'openai-completions' && headers['user-agent']?.includes('mistral');
    return { protocol: isMistral ? 'mistral-conversations' : protocol, model: model && decodeURIComponent(model) };
  }
  return undefined;
}

export function readRequest(path: string, headers: IncomingHttpHeaders, raw: string): ModelRequest {
  const { protocol, model } = routeOf(path, headers);
  const body = JSON.parse(raw);
  const messages = CONVERSATIONS[formatOf(protocol)](body);
  const texts = (...roles) => messages.filter(({ role }) => roles.includes(role)).map(({ text }) => text);
  // Responses spreads one assistant message over several items.
  const turns = messages.filter(({ role }, index) => role === 'assistant' && messages[index - 1]?.role !== role);
  const tools = body.tools?.[0]?.functionDeclarations ?? body.tools ?? body.toolConfig?.tools ?? [];
  return {
    protocol,
    path,
    headers,
    body,
    raw,
    model: model ?? body.model,
    system: texts('system', 'developer').join('\n'),
    prompt: texts('user')[0] ?? '',
    step: turns.length + 1,
    tools: tools.map((tool) => (tool.function ?? tool.toolSpec ?? tool).name),
    toolResults: texts('tool'),
    lastMessage: messages.at(-1).text,
    maxOutputTokens:
      body.max_tokens ??
      body.max_completion_tokens ??
      body.max_output_tokens ??
      body.generationConfig?.maxOutputTokens ??
      body.inferenceConfig?.maxTokens,
  };
}
