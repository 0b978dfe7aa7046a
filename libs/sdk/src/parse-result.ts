import {
  firstIssue,
  resultSchema as buildSchema,
  reviewVerdict,
  type CompletedResult,
  type ReviewResult,
} from '@pragent/domain';
import type * as z from 'zod';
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
  if (!parsed.success) throw new ResultError(`not a version 1 result: ${firstIssue(parsed.error as z.ZodError)}`);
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

/** The Go tool writes version 1 without our fields. Go's JSON may also leave out an empty value, or make it `null`. */

type JsonObject = Readonly<Record<string, unknown>>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const isFromPergent = (value: unknown): value is JsonObject => isObject(value) && !('pragent_version' in value);

/** Anything of the wrong shape is passed on, for the schema to name. */
const filling =
  (defaults: JsonObject, amend: (fields: JsonObject) => JsonObject = () => ({})) =>
  (value: unknown): unknown => {
    if (!isObject(value)) return value;
    const given = Object.entries(value).filter(([, field]) => field !== null && field !== undefined);
    const fields = { ...defaults, ...Object.fromEntries(given) };
    return { ...fields, ...amend(fields) };
  };

const each = (list: unknown, fill: (item: unknown) => unknown): unknown =>
  Array.isArray(list) ? list.map(fill) : list;

const nullForZero = (value: unknown): unknown => (value === 0 ? null : value);

const finding = filling(
  {
    side: 'head',
    line: null,
    end_line: null,
    category: '',
    confidence: 1,
    explanation: '',
    suggested_fix: '',
    suggestion: '',
    quote: '',
    verified: null,
    duplicate_of: null,
  },
  ({ line, end_line }) => ({ line: nullForZero(line), end_line: nullForZero(end_line) }),
);

const batchChecks = filling({ batch: 0, dropped: 0, findings: 0, checks: [] }, ({ checks }) => ({
  checks: each(checks, filling({ section: '', detail: '' })),
}));

const skill = filling(
  {
    // Every skill there has a model, and `null` would mean that this one has none.
    model: '',
    confidence: null,
    confidence_reason: '',
    findings: [],
    suppressed: [],
    dismissed: [],
    summaries: [],
    checks: [],
    failures: [],
    notes: [],
    batches: 0,
    batches_finished: 0,
    duration_seconds: 0,
    tokens: {},
  },
  (fields) => ({
    confidence: nullForZero(fields.confidence),
    findings: each(fields.findings, finding),
    summaries: each(fields.summaries, filling({ batch: 0 })),
    checks: each(fields.checks, batchChecks),
    files: filling({ reviewed: [], carried: [], skipped: [], not_reviewed: [] })(fields.files),
    failures: each(fields.failures, filling({ files: [] })),
    tokens: filling({ input: 0, output: 0, reasoning: 0, cache_read: 0, cache_write: 0 })(fields.tokens),
  }),
);

// Its fix is a flag, and pragent has no such error.
const error = filling({}, ({ code }) => ({ code: code === 'untrusted_instructions' ? 'usage' : code }));

/** The `verdict` is a placeholder, since it can be worked out only from skills that are known to be valid. */
const withOurFields = filling(
  {
    base: '',
    head: '',
    run_id: '',
    verdict: 'failed',
    tier: null,
    tier_reason: '',
    cost_usd: null,
    skills: [],
    notes: [],
    override: null,
  },
  (fields) => ({
    pragent_version: fields.pergent_version,
    skills: each(fields.skills, skill),
    error: error(fields.error),
    comment: filling({ findings_block: '' })(fields.comment),
  }),
);
