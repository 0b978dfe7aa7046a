import { sumTokens } from '../budget/cost';
import type { Finding, Severity } from '../findings/finding';
import type { Tokens } from '../ports/harness';
import type { FailureKind, Review, Tier, Verdict } from '../review/review';

/** Which repository and pull request a review was of. */
export interface Origin {
  readonly repo: string;
  readonly pr: number | null;
}

/** `in` counts every token of the prompts, of which `cached` were read from the cache and `cache_write` written. */
export interface RecordedTokens {
  readonly in: number;
  readonly cached: number;
  readonly cache_write: number;
  readonly out: number;
}

/** One skill's share of a run. Triage is listed under that name. */
export interface SkillSpending {
  readonly name: string;
  readonly model: string | null;
  readonly tokens: RecordedTokens;
  readonly cost_usd: number | null;
  readonly latency_ms: number;
  readonly failures: readonly FailureKind[];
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
  readonly tokens: RecordedTokens;
  readonly cost_usd: number | null;
  readonly latency_ms: number;
  readonly findings: { readonly total: number; readonly posted: number; readonly suppressed: number };
  readonly verdict: Verdict;
  /** The cause of each failure. */
  readonly failures: readonly FailureKind[];
  readonly skills: readonly SkillSpending[];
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

/** What people did about a finding. */
export interface OutcomeRecord extends Origin {
  readonly type: 'finding_outcome';
  readonly schema_version: 1;
  /** The review that raised the finding. Its skill, model and confidence are those of that review. */
  readonly run_id: string;
  /** The same however often, and by whichever job, this outcome is collected. */
  readonly outcome_id: string;
  readonly collected_at: string;
  readonly skill: string;
  /** `null` for the rules. */
  readonly model: string | null;
  readonly fingerprint: string;
  readonly severity: Severity;
  readonly confidence: number;
  readonly outcome: 'fixed' | 'thumbs_up' | 'resolved' | 'thumbs_down' | 'dismissed';
  readonly by: string | null;
}

export type ReviewRecord = RunRecord | FindingRecord | OutcomeRecord;

export const recordedTokens = ({ input, cacheRead, cacheWrite, output, reasoning }: Tokens): RecordedTokens => ({
  in: input + cacheRead + cacheWrite,
  cached: cacheRead,
  cache_write: cacheWrite,
  out: output + reasoning,
});

/** One record for the run, and one for each finding, whatever became of it. */
export function recordsOf(review: Review, origin: Origin): [RunRecord, ...FindingRecord[]] {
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
  const triage = review.triage ? [{ ...review.triage, name: 'triage', durationSeconds: 0, failures: [] }] : [];
  const spenders = [...review.skills, ...triage];
  const skills = spenders.map(({ name, model, tokens, costUsd, durationSeconds, failures }) => ({
    name,
    model,
    tokens: recordedTokens(tokens),
    cost_usd: costUsd,
    latency_ms: Math.round(durationSeconds * 1000),
    failures: failures.map(({ cause }) => cause.kind),
  }));
  const run: RunRecord = {
    type: 'run',
    ...common,
    started_at: review.startedAt,
    base: review.base,
    commit: review.head,
    tier: review.tier,
    tier_reason: review.tierReason,
    analyzers: review.skills.map(({ name }) => name),
    tokens: recordedTokens(sumTokens(spenders.map(({ tokens }) => tokens))),
    cost_usd: review.costUsd,
    latency_ms: Date.parse(review.finishedAt) - Date.parse(review.startedAt),
    findings: { total: findings.length, posted, suppressed: findings.length - posted },
    verdict: review.verdict,
    failures: skills.flatMap(({ failures }) => failures),
    skills,
    models: Object.fromEntries(review.skills.flatMap(({ name, model }) => (model === null ? [] : [[name, model]]))),
    pragent_version: review.version,
    profile_hash: review.profileHash,
  };
  return [run, ...findings];
}
