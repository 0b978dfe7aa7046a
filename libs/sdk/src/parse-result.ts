import { resultSchema as buildSchema, reviewVerdict, type CompletedResult, type ReviewResult } from '@pragent/domain';
import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { isFromPergent, withOurFields } from './from-pergent';
import { toSkillReview } from './to-review';

export interface ResultSchema {
  parse(value: unknown): ReviewResult;
  safeParse(
    value: unknown,
  ): { readonly success: true; readonly data: ReviewResult } | { readonly success: false; readonly error: Error };
}

/** Exactly what pragent writes, as `result.schema.json` describes it. */
export const resultSchema: ResultSchema = buildSchema();

/** The message is one line that names the first wrong field. */
export class ResultError extends Error {
  override readonly name = 'ResultError';
}

/** Checks parsed JSON from pragent or from the Go tool pergent, and gives it every field. Throws a `ResultError`. */
export function parseResult(value: unknown): ReviewResult {
  const isOlder = isFromPergent(value);
  const parsed = resultSchema.safeParse(isOlder ? withOurFields(value) : value);
  if (!parsed.success) {
    const [{ path, message }] = (parsed.error as z.ZodError).issues as [z.core.$ZodIssue];
    const place = path.length > 0 ? `${toDotPath(path)}: ` : '';
    throw new ResultError(`not a version 1 result: ${place}${message.replace('Invalid input: ', '')}`);
  }
  const result = parsed.data;
  if (result.status === 'error') return result;
  checkIdentities(result);
  return isOlder ? { ...result, verdict: reviewVerdict(result.skills.map(toSkillReview)) } : result;
}

/** Comments and dismiss commands show these unescaped. */
function checkIdentities({ skills }: CompletedResult): void {
  const findings = skills.flatMap((skill) => [...skill.findings, ...skill.dismissed]);
  if (findings.every(({ id, fingerprint }) => /^[0-9a-f]+$/.test(id + fingerprint))) return;
  throw new ResultError("not a version 1 result: a finding's id and fingerprint must be hex digits");
}

export function parseCompleted(value: unknown): CompletedResult {
  const result = parseResult(value);
  if (result.status === 'completed') return result;
  throw new ResultError('an error result holds no review; post its comment.markdown as it is');
}
