import type { IncomingHttpHeaders } from 'node:http';
import type { ModelRequest, Protocol } from './types';

const textOf = (content): string =>
  typeof content === 'string' ? content : (content ?? []).map((block) => block.text ?? '').join('\n');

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
};

export function readRequest(protocol: Protocol, headers: IncomingHttpHeaders, raw: string): ModelRequest {
  const body = JSON.parse(raw);
  const messages = CONVERSATIONS[protocol](body);
  const texts = (...roles) => messages.filter(({ role }) => roles.includes(role)).map(({ text }) => text);
  // Responses spreads one assistant message over several items.
  const turns = messages.filter(({ role }, index) => role === 'assistant' && messages[index - 1]?.role !== role);
  return {
    protocol,
    headers,
    body,
    raw,
    model: body.model,
    system: texts('system', 'developer').join('\n'),
    prompt: texts('user')[0] ?? '',
    step: turns.length + 1,
    tools: (body.tools ?? []).map((tool) => tool.function?.name ?? tool.name),
    toolResults: texts('tool'),
    lastMessage: messages.at(-1).text,
  };
}
