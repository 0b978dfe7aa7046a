import * as z from 'zod';
import type { AnswerForm, Parsed, ToolDefinition } from '../../ports/harness';
import { jsonSchemaOf, parseArguments } from '../tools/arguments';
import { argumentsIn, readWrittenCall } from './written-call';

export const answerForm = <Schema extends z.ZodType>(name: string, description: string, schema: Schema) =>
  formOf({ name, description, parameters: jsonSchemaOf(schema) }, (args) => parseArguments(schema, args));

/** Takes the answer from a call, or from the same call written as text. */
export function formOf<Answer>(tool: ToolDefinition, read: (args: unknown) => Parsed<Answer>): AnswerForm<Answer> {
  const { name } = tool;
  const readIfFound = (found: Parsed<unknown>) => (found.ok ? read(found.answer) : found);
  return {
    ...tool,
    fromCall: (args) => readIfFound(argumentsIn(args, name)),
    fromText: (text) => readIfFound(readWrittenCall(text, name)),
    repairRequest: (problem) =>
      `That answer could not be used: ${problem}\nCall ${name} now with your whole answer, corrected. Leave out nothing that you had found.`,
  };
}

export const said = z.string().trim().min(1);

const verification = z.object({
  reason: said.describe('The deciding evidence, with file and line'),
  real: z.boolean().describe('Whether the claimed problem is real'),
});

const triage = z.object({ reason: said, tier: z.enum(['trivial', 'lite', 'full']) });

export const verificationForm = () =>
  answerForm('submit_verification', 'Hands in the decision and ends the run.', verification);

export const triageForm = () => answerForm('submit_triage', 'Hands in the tier and ends the run.', triage);
