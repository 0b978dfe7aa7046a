import { fauxAssistantMessage, type AssistantMessage, type Message } from '@mariozechner/pi-ai';
import { type AnswerForm, type Parsed, type Tokens } from '@pragent/domain';
import type { ModelTarget } from './target';
import { parseArguments, type ModelTurn } from './wire/digest';

/** What a message keeps for the later requests of its run. */
interface Memo extends Pick<ModelTurn, 'native'> {
  /** What the provider counted. */
  readonly tokens?: Tokens;
  /** Optional fields of a request that the endpoint has refused. */
  readonly refusedFields: readonly string[];
}

export interface ModelReply {
  readonly message: AssistantMessage & { readonly memo?: Memo };
  /** With their arguments as text, in which a key may stand twice. */
  readonly sentCalls: ModelTurn['calls'];
  /** Calls whose arguments are not a whole JSON object. In `message` they have none. */
  readonly brokenCalls: readonly { readonly name: string; readonly json: string }[];
}

export function replyOf(turn: ModelTurn, { model }: ModelTarget, memo: Omit<Memo, 'native'>): ModelReply {
  const { thinking, text, native } = turn;
  const calls = turn.calls.map((call) => ({ ...call, parsed: parseArguments(call.json) }));
  const content: AssistantMessage['content'] = [
    ...(thinking === '' ? [] : [{ type: 'thinking' as const, thinking }]),
    ...(text === '' ? [] : [{ type: 'text' as const, text }]),
    ...calls.map(({ id, name, parsed = {} }) => ({ type: 'toolCall' as const, id, name, arguments: parsed })),
  ];
  const message = fauxAssistantMessage(content, { stopReason: calls.length > 0 ? 'toolUse' : 'stop' });
  return {
    message: { ...message, api: model.api, provider: model.provider, model: model.id, memo: { ...memo, native } },
    sentCalls: turn.calls,
    brokenCalls: calls.flatMap(({ name, json, parsed }) => (parsed ? [] : { name, json })),
  };
}

/** One for each message of the model. */
export const memosIn = (messages: readonly Message[]): (Memo | undefined)[] =>
  messages.flatMap((message) => (message.role === 'assistant' ? [(message as ModelReply['message']).memo] : []));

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
  form.notice?.(textIn(reply));
  for (const { name, json } of reply.sentCalls) if (name === form.name) form.notice?.(json);
  const problem = another
    ? `${form.name} was called more than once in one message. One call must hold the whole answer.`
    : brokenCallProblem(reply);
  return problem === undefined ? form.fromCall(submitted.arguments) : { ok: false, problem };
}
