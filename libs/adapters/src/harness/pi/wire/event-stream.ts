import type { Api } from '@mariozechner/pi-ai';
import * as z from 'zod';
import { digestAnthropicMessages } from './anthropic-messages';
import { digestBedrock } from './bedrock';
import { errorEnding, type Digest } from './digest';
import { digestGoogle } from './google';
import { digestOpenAiCompletions } from './openai-completions';
import { digestOpenAiResponses } from './openai-responses';

function digestEvents(api: Api, events: readonly unknown[]): Digest {
  if (api === 'anthropic-messages') return digestAnthropicMessages(events);
  if (api === 'bedrock-converse-stream') return digestBedrock(events);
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

const bareError = z.object({ error: z.union([z.string(), z.looseObject({})]) });

function parsed(json: string): unknown[] {
  try {
    return [JSON.parse(json)];
  } catch {
    return [];
  }
}

/** Reads a body of server-sent events. One that cannot be read may have held a part of the answer, so it spoils the rest. */
export function digestStream(api: Api, body: string): Digest {
  const paragraphs = body.replaceAll('\r\n', '\n').trimEnd().split('\n\n');
  const data = paragraphs.map(dataOf).filter((text) => text !== '' && text !== '[DONE]');
  const events = data.flatMap(parsed);
  // Gemini and some gateways write an error as bare JSON, with no event around it.
  const bare = bareError.safeParse(parsed(paragraphs.at(-1) ?? '')[0]).data;
  try {
    const digest = digestEvents(api, events);
    if (bare) return { ...digest, ending: errorEnding(bare) };
    return events.length < data.length ? { ...digest, ending: { kind: 'cut' } } : digest;
  } catch {
    return { ending: { kind: 'cut' } };
  }
}
