import * as z from 'zod';
import { messageOf } from '../../model/errors';
import type { AnswerForm, Parsed } from '../../ports/harness';
import { jsonSchemaOf, parseArguments } from '../tools/tool';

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

const said = z.string().trim().min(1);
const lineNumber = z.int().nonnegative().optional();

const finding = z.object({
  file: z.string().min(1).describe("Path from the repository's root"),
  quote: z.string().optional().describe('The offending lines, copied exactly. Always give it'),
  line: lineNumber.describe('First quoted line, in the new file'),
  end_line: lineNumber.describe('Last quoted line'),
  title: said,
  explanation: said,
  category: z.string().optional().describe('correctness, security, performance, tests, docs or maintainability'),
  severity: z.enum(['blocking', 'suggestion']),
  confidence: z.number().min(0).max(1).optional().describe('The chance that this is real and worth fixing, 0 to 1'),
  suggested_fix: z.string().optional().describe('How to fix it, in a sentence or two'),
  suggestion: z.string().optional().describe('Code that replaces the quoted lines: at most 10, indented, no fence'),
  fingerprint: z.string().optional().describe('Only when repeating an earlier finding that you were shown'),
});

const review = z.object({
  findings: z.array(finding).describe('Empty when there is nothing to report'),
  checks: z
    .array(
      z.object({
        section: z.string().optional().describe("The checklist's heading"),
        name: said,
        status: z.enum(['pass', 'fail', 'n/a']),
        detail: z.string().optional().describe('The evidence, in one line'),
      }),
    )
    .optional(),
  left_out: z
    .array(z.object({ title: said, reason: z.string().optional() }))
    .optional()
    .describe('Only findings that you omit because you were shown that people rejected them before'),
  summary: z.string().optional().describe('What you checked and concluded, in one to three sentences'),
  confidence: z
    .int()
    .min(1)
    .max(5)
    .optional()
    .describe(
      'Unlike a finding’s, how safe your diff is to merge: 5 safe, 4 small doubts, 3 needs a look, 2 has a real defect, 1 harmful',
    ),
  confidence_reason: z.string().optional().describe('One sentence'),
});

const verification = z.object({
  reason: said.describe('The deciding evidence, with file and line'),
  real: z.boolean().describe('Whether the claimed problem is real'),
});

const triage = z.object({ reason: said, tier: z.enum(['trivial', 'lite', 'full']) });

export type ReportedFinding = z.output<typeof finding>;
export type ReviewAnswer = z.output<typeof review>;

export const reviewForm = () => answerForm('submit_review', 'Hands in the review and ends the run.', review);

export const verificationForm = () =>
  answerForm('submit_verification', 'Hands in the decision and ends the run.', verification);

export const triageForm = () => answerForm('submit_triage', 'Hands in the tier and ends the run.', triage);
