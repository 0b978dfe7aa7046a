import * as z from 'zod';
import { count, endingOf, errorEnding, type Digest } from './digest';

const usageSchema = z.record(z.string(), z.unknown()).nullish();

const eventSchema = z.looseObject({
  type: z.string(),
  index: z.number().optional(),
  delta: z.record(z.string(), z.unknown()).optional(),
  message: z.looseObject({ usage: usageSchema }).optional(),
  usage: usageSchema,
});

type MessagesEvent = z.infer<typeof eventSchema>;

const GROWING_FIELDS = ['partial_json', 'text', 'thinking'];

function joinDeltas(events: readonly MessagesEvent[]): MessagesEvent[] {
  const joined: MessagesEvent[] = [];
  for (const event of events) {
    const last = joined.at(-1);
    const field = GROWING_FIELDS.find((name) => event.delta?.[name] !== undefined && last?.delta?.[name] !== undefined);
    if (field && last?.delta && last.index === event.index) {
      last.delta[field] = String(last.delta[field]) + String(event.delta?.[field]);
    } else if (event.type !== 'ping') {
      joined.push(event);
    }
  }
  return joined;
}

export function digestAnthropicMessages(data: readonly unknown[]): Digest {
  const events = joinDeltas(data.map((event) => eventSchema.parse(event)));
  const last = (type: string) => events.findLast((event) => event.type === type);
  const closing = last('message_delta');
  const reported = (name: string) =>
    count.parse(closing?.usage?.[name] ?? last('message_start')?.message?.usage?.[name]);
  const reason = last('message_stop') && z.string().nullish().parse(closing?.delta?.stop_reason);
  const error = last('error');
  return {
    ending: error ? errorEnding(error) : endingOf(reason, ['end_turn', 'tool_use', 'stop_sequence']),
    tokens: {
      input: reported('input_tokens'),
      output: reported('output_tokens'),
      reasoning: 0,
      cacheRead: reported('cache_read_input_tokens'),
      cacheWrite: reported('cache_creation_input_tokens'),
    },
    replay: events.filter(({ type }) => type.startsWith('content_block_')),
  };
}
