import { sumTokens } from '../budget/cost';
import type { Finding, Severity } from '../findings/finding';
import type { Review, Tier, Verdict } from '../review/review';

/** Which repository and pull request a review was of. */
export interface Origin {
  readonly repo: string;
  readonly pr: number | null;
}

export interface RunRecord extends Origin {
  readonly type: 'run';
  readonly schema_version: 1;
  readonly run_id: string;
  readonly started_at: string;
  readonly base: string;
  readonly commit: string;
  readonly tier: Tier | null;
  readonly tier_reason: string;
  readonly analyzers: readonly string[];
  /** `in` counts every token of the prompts, of which `cached` were read from the cache and `cache_write` written. */
  readonly tokens: { readonly in: number; readonly cached: number; readonly cache_write: number; readonly out: number };
  readonly cost_usd: number | null;
  readonly latency_ms: number;
  readonly findings: { readonly total: number; readonly posted: number; readonly suppressed: number };
  readonly verdict: Verdict;
  /** By skill. */
  readonly models: Readonly<Record<string, string>>;
  readonly pragent_version: string;
  readonly profile_hash: string | null;
}

export interface FindingRecord extends Origin {
  readonly type: 'finding';
  readonly schema_version: 1;
  readonly run_id: string;
  readonly skill: string;
  readonly fingerprint: string;
  readonly file: string;
  readonly line: number | null;
  readonly severity: Severity;
  readonly category: string;
  readonly confidence: number;
  readonly title: string;
  readonly verified: boolean | null;
  readonly fate: 'posted' | 'suppressed' | 'dismissed';
  /** Why it was suppressed or dismissed. */
  readonly reason: string | null;
}

export type ReviewRecord = RunRecord | FindingRecord;

/** One record for the run, and one for each finding, whatever became of it. */
export function recordsOf(review: Review, origin: Origin): ReviewRecord[] {
  const common = { schema_version: 1, run_id: review.runId, ...origin } as const;
  const findings = review.skills.flatMap(({ name, findings, suppressed, dismissed }) => {
    const as =
      (fate: FindingRecord['fate']) =>
      (finding: Finding & { reason?: string }): FindingRecord => {
        const { fingerprint, file, line, severity, category, confidence, title, verified, reason = null } = finding;
        return {
          type: 'finding',
          ...common,
          skill: name,
          fingerprint,
          file,
          line,
          severity,
          category,
          confidence,
          title,
          verified,
          fate,
          reason,
        };
      };
    return [...findings.map(as('posted')), ...suppressed.map(as('suppressed')), ...dismissed.map(as('dismissed'))];
  });
  const posted = findings.filter(({ fate }) => fate === 'posted').length;
  const { input, cacheRead, cacheWrite, output, reasoning } = sumTokens(
    [...review.skills, ...(review.triage ? [review.triage] : [])].map(({ tokens }) => tokens),
  );
  const run: RunRecord = {
    type: 'run',
    ...common,
    started_at: review.startedAt,
    base: review.base,
    commit: review.head,
    tier: review.tier,
    tier_reason: review.tierReason,
    analyzers: review.skills.map(({ name }) => name),
    tokens: { in: input + cacheRead + cacheWrite, cached: cacheRead, cache_write: cacheWrite, out: output + reasoning },
    cost_usd: review.costUsd,
    latency_ms: Date.parse(review.finishedAt) - Date.parse(review.startedAt),
    findings: { total: findings.length, posted, suppressed: findings.length - posted },
    verdict: review.verdict,
    models: Object.fromEntries(review.skills.flatMap(({ name, model }) => (model === null ? [] : [[name, model]]))),
    pragent_version: review.version,
    profile_hash: review.profileHash,
  };
  return [run, ...findings];
}
