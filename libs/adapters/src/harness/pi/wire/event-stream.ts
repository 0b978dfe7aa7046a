import type { Api } from '@mariozechner/pi-ai';
import { digestAnthropicMessages } from './anthropic-messages';
import type { Digest } from './digest';
import { digestGoogle } from './google';
import { digestOpenAiCompletions } from './openai-completions';
import { digestOpenAiResponses } from './openai-responses';

function digestEvents(api: Api, events: readonly unknown[]): Digest {
  if (api === 'anthropic-messages') return digestAnthropicMessages(events);
  if (api.endsWith('openai-responses')) return digestOpenAiResponses(events);
  if (api.startsWith('google-')) return digestGoogle(events);
  return digestOpenAiCompletions(events);
}

const dataOf = (event: string) =>
  event
    .split('\n')
    .flatMap((line) => (line.startsWith('data:') ? line.slice('data:'.length) : []))
    .join('\n')
    .trim();

/** Reads a body of server-sent events. One that cannot be read may have held a part of the answer, so it spoils the rest. */
export function digestStream(api: Api, body: string): Digest {
  const data = body.replaceAll('\r\n', '\n').split('\n\n').map(dataOf);
  try {
    const events = data.filter((text) => text !== '' && text !== '[DONE]').map((text): unknown => JSON.parse(text));
    return digestEvents(api, events);
  } catch {
    return { ending: { kind: 'cut' } };
  }
}

export function writeStream(events: NonNullable<Digest['replay']>): string {
  const nameOf = (type: unknown) => (typeof type === 'string' ? `event: ${type}\n` : '');
  return events.map((event) => `${nameOf(event.type)}data: ${JSON.stringify(event)}\n\n`).join('');
}
