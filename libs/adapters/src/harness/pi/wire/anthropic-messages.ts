import * as z from 'zod';
import {
  count,
  EMPTY_TEXT,
  endingOf,
  errorEnding,
  isEmpty,
  newCallId,
  parseArguments,
  textField,
  type Digest,
  type WireObject,
  type ModelTurn,
} from './digest';

const usageSchema = z.record(z.string(), z.unknown()).nullish();
const growing = { text: textField, thinking: textField, signature: textField, partial_json: textField };

const eventSchema = z.looseObject({
  type: z.string(),
  index: z.number().optional(),
  content_block: z.looseObject({ type: z.string() }).optional(),
  delta: z
    .object({
      ...growing,
      stop_reason: z.string().nullish(),
      stop_details: z.object({ category: textField, explanation: textField }).nullish(),
    })
    .optional(),
  message: z.looseObject({ usage: usageSchema }).optional(),
  usage: usageSchema,
});

type MessagesEvent = z.infer<typeof eventSchema>;

function readBlock(start: WireObject, deltas: readonly MessagesEvent['delta'][]) {
  const whole = (field: keyof typeof growing) =>
    textField.parse(start[field]) + deltas.map((delta) => delta?.[field] ?? '').join('');
  const { type } = start;
  if (type === 'text') {
    const text = whole('text');
    return { text, returned: text.trim() === '' ? [] : [{ type, text }] };
  }
  if (type === 'thinking') {
    const thinking = whole('thinking');
    return { thinking, returned: [{ type, thinking, signature: whole('signature') }] };
  }
  if (type !== 'tool_use') return { returned: [start] };
  const [id, name] = [textField.parse(start.id) || newCallId(), textField.parse(start.name)];
  const json = whole('partial_json') || JSON.stringify(start.input ?? {});
  return { call: { id, name, json }, returned: [{ type, id, name, input: parseArguments(json) ?? {} }] };
}

function turnOf(events: readonly MessagesEvent[]): ModelTurn {
  const deltasAt = (index?: number) =>
    events.filter((event) => event.type === 'content_block_delta' && event.index === index).map(({ delta }) => delta);
  const blocks = events.flatMap(({ content_block: start, index }) => (start ? readBlock(start, deltasAt(index)) : []));
  const said = {
    thinking: blocks.flatMap(({ thinking }) => thinking ?? []).join('\n'),
    text: blocks.flatMap(({ text }) => text ?? []).join('\n'),
    calls: blocks.flatMap(({ call }) => call ?? []),
  };
  const content = blocks.flatMap(({ returned }): WireObject[] => returned);
  return { ...said, native: { content: isEmpty(said) ? [...content, { type: 'text', text: EMPTY_TEXT }] : content } };
}

export function digestAnthropicMessages(data: readonly unknown[]): Digest {
  const events = data.map((event) => eventSchema.parse(event));
  const last = (type: string) => events.findLast((event) => event.type === type);
  const closing = last('message_delta');
  const reported = (name: string) =>
    count.parse(closing?.usage?.[name] ?? last('message_start')?.message?.usage?.[name]);
  const reason = last('message_stop') && closing?.delta?.stop_reason;
  const details = closing?.delta?.stop_details;
  const error = last('error');
  return {
    ending: error
      ? errorEnding(error)
      : endingOf(reason, ['end_turn', 'tool_use', 'stop_sequence'], [details?.category, details?.explanation]),
    tokens: {
      input: reported('input_tokens'),
      output: reported('output_tokens'),
      reasoning: 0,
      cacheRead: reported('cache_read_input_tokens'),
      cacheWrite: reported('cache_creation_input_tokens'),
    },
    turn: turnOf(events),
  };
}
