import * as z from 'zod';
import {
  count,
  EMPTY_TEXT,
  endingOf,
  errorEnding,
  isEmpty,
  parseArguments,
  textField,
  type Digest,
  type WireObject,
  type ModelTurn,
} from './digest';

const blockEventSchema = z.object({
  contentBlockIndex: count,
  start: z.object({ toolUse: z.object({ toolUseId: z.string(), name: z.string() }).optional() }).optional(),
  delta: z
    .object({
      text: textField,
      toolUse: z.object({ input: textField }).optional(),
      reasoningContent: z.object({ text: textField, signature: textField, redactedContent: textField }).optional(),
    })
    .optional(),
});

const eventSchema = z.object({
  contentBlockStart: blockEventSchema.optional(),
  contentBlockDelta: blockEventSchema.optional(),
  messageStop: z
    .object({
      stopReason: z.string(),
      additionalModelResponseFields: z
        .object({ stop_details: z.object({ category: textField, explanation: textField }).nullish() })
        .nullish(),
    })
    .optional(),
  metadata: z
    .object({
      usage: z
        .object({ inputTokens: count, outputTokens: count, cacheReadInputTokens: count, cacheWriteInputTokens: count })
        .optional(),
    })
    .optional(),
  error: z.unknown().optional(),
});

type BlockEvent = z.infer<typeof blockEventSchema>;

function readBlock(events: readonly BlockEvent[]) {
  const deltas = events.flatMap(({ delta }) => delta ?? []);
  const use = events[0]?.start?.toolUse;
  if (use) {
    const json = deltas.map(({ toolUse }) => toolUse?.input ?? '').join('');
    const toolUse = { ...use, input: parseArguments(json) ?? {} };
    return { call: { id: use.toolUseId, name: use.name, json }, returned: [{ toolUse }] };
  }
  const thoughts = deltas.flatMap(({ reasoningContent }) => reasoningContent ?? []);
  if (thoughts.length === 0) {
    const text = deltas.map((delta) => delta.text).join('');
    return { text, returned: text.trim() === '' ? [] : [{ text }] };
  }
  const thinking = thoughts.map(({ text }) => text).join('');
  const signature = thoughts.map((thought) => thought.signature).join('') || undefined;
  const redacted = Buffer.concat(thoughts.map(({ redactedContent }) => Buffer.from(redactedContent, 'base64')));
  if (redacted.length > 0)
    return { returned: [{ reasoningContent: { redactedContent: redacted.toString('base64') } }] };
  const reasoningContent = { reasoningText: { text: thinking, signature } };
  return { thinking, returned: thinking || signature ? [{ reasoningContent }] : [] };
}

function turnOf(events: readonly BlockEvent[]): ModelTurn {
  const indexes = new Set(events.map((event) => event.contentBlockIndex));
  const blocks = [...indexes].map((index) => readBlock(events.filter((event) => event.contentBlockIndex === index)));
  const said = {
    thinking: blocks.flatMap(({ thinking }) => thinking ?? []).join('\n'),
    text: blocks.flatMap(({ text }) => text ?? []).join('\n'),
    calls: blocks.flatMap(({ call }) => call ?? []),
  };
  const content = blocks.flatMap(({ returned }): WireObject[] => returned);
  return { ...said, native: { content: isEmpty(said) ? [...content, { text: EMPTY_TEXT }] : content } };
}

export function digestBedrock(data: readonly unknown[]): Digest {
  const events = data.map((event) => eventSchema.parse(event));
  const stop = events.findLast((event) => event.messageStop)?.messageStop;
  const details = stop?.additionalModelResponseFields?.stop_details;
  const usage = events.findLast((event) => event.metadata)?.metadata?.usage;
  const error = events.find((event) => event.error);
  const turn = turnOf(events.flatMap((event) => event.contentBlockStart ?? event.contentBlockDelta ?? []));
  // A guardrail's message comes in place of the answer.
  const explanations =
    stop?.stopReason === 'guardrail_intervened' ? [turn.text] : [details?.category, details?.explanation];
  return {
    ending: error
      ? errorEnding(error)
      : endingOf(stop?.stopReason, ['end_turn', 'tool_use', 'stop_sequence'], explanations),
    tokens: usage && {
      input: usage.inputTokens,
      output: usage.outputTokens,
      reasoning: 0,
      cacheRead: usage.cacheReadInputTokens,
      cacheWrite: usage.cacheWriteInputTokens,
    },
    turn,
  };
}
