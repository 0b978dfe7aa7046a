import type * as z from 'zod';
import { messageOf } from '../errors';
import type { AnswerForm, Parsed } from '../ports/harness';
import { jsonSchemaOf, parseArguments } from '../tools/arguments';

export function answerForm<Schema extends z.ZodType>(
  name: string,
  description: string,
  schema: Schema,
): AnswerForm<z.output<Schema>> {
  const fromCall = (args: unknown) => parseArguments(schema, args);
  return {
    name,
    description,
    parameters: jsonSchemaOf(schema),
    fromCall,
    fromText(text) {
      const block = finalJson(text);
      return block.ok ? fromCall(block.answer) : block;
    },
    repairRequest: (problem) =>
      `That answer could not be used: ${problem}\nCall ${name} now with your whole answer, corrected. Leave out nothing that you had found.`,
  };
}

/** Only a block that ends the message counts. One in the middle may be a quote from the change. */
function finalJson(message: string): Parsed<unknown> {
  const text = message.trim();
  const opening = text.endsWith('```') ? [...text.slice(0, -3).matchAll(/^ *```(?:json)?\s/gim)].at(-1) : undefined;
  const json = opening ? text.slice(opening.index + opening[0].length, -3) : text;
  if (!json.trimStart().startsWith('{'))
    return { ok: false, problem: 'it was prose, with no answer in the required form.' };
  try {
    return { ok: true, answer: JSON.parse(json) };
  } catch (error) {
    // The parser's message quotes a few characters of the text, which could be part of a secret.
    return { ok: false, problem: `its JSON does not parse${/ at position \d+/.exec(messageOf(error))?.[0] ?? ''}.` };
  }
}
