import type { AssistantMessage, AssistantMessageEvent, AssistantMessageEventStream } from '@mariozechner/pi-ai';
import * as z from 'zod';

export interface Reply {
  readonly message: AssistantMessage;
  /** Calls whose arguments are not a whole JSON object. In `message` they have none. */
  readonly brokenCalls: readonly { readonly name: string; readonly json: string }[];
}

const argumentsSchema = z.record(z.string(), z.unknown());

function parseArguments(json: string): Record<string, unknown> | undefined {
  try {
    return argumentsSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

/** pi completes arguments that were cut off, so they are parsed again here from what the model sent. */
export async function collectReply(
  events: AssistantMessageEventStream,
  onEvent?: (event: AssistantMessageEvent) => void,
): Promise<Reply> {
  const sent = new Map<number, string>();
  for await (const event of events) {
    onEvent?.(event);
    if (event.type !== 'toolcall_delta') continue;
    sent.set(event.contentIndex, (sent.get(event.contentIndex) ?? '') + event.delta);
    // Bedrock's deltas reach pi one by one, and it would parse all that it has collected at each.
    const block = event.partial.content[event.contentIndex];
    if (block && 'partialJson' in block) block.partialJson = '';
  }

  const message = await events.result();
  const brokenCalls: Reply['brokenCalls'][number][] = [];
  const content = message.content.map((block, index) => {
    const json = sent.get(index);
    if (block.type !== 'toolCall' || !json) return block;
    const parsed = parseArguments(json);
    if (!parsed) brokenCalls.push({ name: block.name, json });
    return { ...block, arguments: parsed ?? {} };
  });
  return { message: { ...message, content }, brokenCalls };
}
