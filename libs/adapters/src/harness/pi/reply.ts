import type { AssistantMessage, AssistantMessageEvent, AssistantMessageEventStream } from '@mariozechner/pi-ai';
import type { AnswerForm, Parsed } from '@pragent/domain';
import * as z from 'zod';

export interface ModelReply {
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
): Promise<ModelReply> {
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
  const brokenCalls: ModelReply['brokenCalls'][number][] = [];
  const content = message.content.map((block, index) => {
    const json = sent.get(index);
    if (block.type !== 'toolCall' || !json) return block;
    const parsed = parseArguments(json);
    if (!parsed) brokenCalls.push({ name: block.name, json });
    return { ...block, arguments: parsed ?? {} };
  });
  return { message: { ...message, content }, brokenCalls };
}

export const callsIn = ({ message }: ModelReply) => message.content.filter((block) => block.type === 'toolCall');

export const textIn = ({ message }: ModelReply): string =>
  message.content
    .flatMap((block) => (block.type === 'text' ? block.text : []))
    .join('\n')
    .trim();

/** What the model said, for a failure to quote. */
export function rawAnswer(reply: ModelReply): string | undefined {
  const calls =
    reply.brokenCalls.length > 0
      ? reply.brokenCalls.map(({ json }) => json)
      : callsIn(reply).map((call) => JSON.stringify(call.arguments));
  return [textIn(reply), ...calls].join('\n').trim() || undefined;
}

export function brokenCallProblem({ brokenCalls: [broken] }: ModelReply): string | undefined {
  return broken && `The arguments of ${broken.name} are not a complete JSON object, so no call of that message counts.`;
}

/** The answer or what is wrong with it. `undefined` for a message that only calls tools. */
export function judgeReply<Answer>(reply: ModelReply, form: AnswerForm<Answer>): Parsed<Answer> | undefined {
  const calls = callsIn(reply);
  if (calls.length === 0) {
    const text = textIn(reply);
    return text === '' ? { ok: false, problem: 'The message was empty.' } : form.fromText(text);
  }

  const [submitted, another] = calls.filter(({ name }) => name === form.name);
  if (!submitted) return undefined;
  const problem = another
    ? `${form.name} was called more than once in one message. One call must hold the whole answer.`
    : brokenCallProblem(reply);
  return problem === undefined ? form.fromCall(submitted.arguments) : { ok: false, problem };
}
