import type { AnswerForm, Parsed } from '@pragent/domain';
import type { Reply } from './collect-reply';

export const callsIn = ({ message }: Reply) => message.content.filter((block) => block.type === 'toolCall');

export const textIn = ({ message }: Reply): string =>
  message.content
    .flatMap((block) => (block.type === 'text' ? block.text : []))
    .join('\n')
    .trim();

/** What the model said, for a failure to quote. */
export function rawAnswer(reply: Reply): string | undefined {
  const calls =
    reply.brokenCalls.length > 0
      ? reply.brokenCalls.map(({ json }) => json)
      : callsIn(reply).map((call) => JSON.stringify(call.arguments));
  return [textIn(reply), ...calls].join('\n').trim() || undefined;
}

export function brokenCallProblem({ brokenCalls: [broken] }: Reply): string | undefined {
  return broken && `The arguments of ${broken.name} are not a complete JSON object, so no call of that message counts.`;
}

/** The answer or what is wrong with it. `undefined` for a message that only calls tools. */
export function judgeReply<Answer>(reply: Reply, form: AnswerForm<Answer>): Parsed<Answer> | undefined {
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
