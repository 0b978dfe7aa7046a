/** The Go tool writes version 1 without our fields. Go's JSON may also leave out an empty value, or make it `null`. */

type JsonObject = Readonly<Record<string, unknown>>;

const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isFromPergent = (value: unknown): value is JsonObject => isObject(value) && !('pragent_version' in value);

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
export const withOurFields = filling(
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
