import type { RecordedTokens } from '../../model/records';
import type { Tier } from '../../model/review';

export const GROUPINGS = ['repo', 'skill', 'model', 'month'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export interface StatsQuery {
  readonly by: Grouping;
  /** In milliseconds since 1970. */
  readonly since?: number;
}

export interface FeedbackFigures {
  readonly accepted: number;
  readonly rejected: number;
  readonly false_positive_rate: number | null;
}

export interface RunFigures {
  readonly runs: number;
  /** Absent when there are none. They count in `runs`, costs and tokens, but not in tiers, latency or failures. */
  readonly superseded_runs?: number;
  /** Of the runs whose cost is known, and `null` if there are only others. */
  readonly cost_usd: number | null;
  readonly cost_per_run_usd: number | null;
  readonly unpriced_runs: number;
  /** To three significant digits. */
  readonly latency_ms: { readonly p50: number; readonly p95: number } | null;
  readonly tokens: RecordedTokens;
  /** The part of `tokens.in` that was read from the cache. */
  readonly cache_share: number | null;
  /** `none` is for reviews that named their skills. */
  readonly tiers: Readonly<Record<Tier | 'none', number>>;
  readonly failed_runs: number;
  /** How many runs met each cause, the most common first. */
  readonly failures: Readonly<Record<string, number>>;
}

export interface Figures extends RunFigures {
  readonly feedback: FeedbackFigures;
}

export interface GroupFigures extends Figures {
  /** `null` is the model of the rules. */
  readonly name: string | null;
}

export type GateAdvice =
  | { readonly kind: 'too_little_data'; readonly judged: number; readonly needed: number }
  /** The suggestions already meet the target. */
  | { readonly kind: 'keep' }
  | {
      readonly kind: 'raise';
      readonly min_confidence: number;
      readonly kept: FeedbackFigures;
      readonly hidden: FeedbackFigures;
    }
  | { readonly kind: 'no_gate_helps' }
  /** The rules have no model, and so no doubts to gate. */
  | { readonly kind: 'not_gated' };

/** The judged suggestions whose confidence is at least `from`, and below the next band's. */
export interface ConfidenceBand extends FeedbackFigures {
  readonly from: number;
}

export interface SkillFeedback extends FeedbackFigures {
  readonly name: string;
  readonly suggestions_by_confidence: readonly ConfidenceBand[];
  readonly advice: GateAdvice;
}

export interface DayFigures {
  /** In UTC, as in `2026-03-01`. */
  readonly date: string;
  readonly runs: number;
  readonly cost_usd: number | null;
  readonly unpriced_runs: number;
}

/** What `stats --format json` prints. Version 1 only gains fields. */
export interface StatsReport {
  readonly schema_version: 1;
  readonly by: Grouping;
  readonly since: string | null;
  readonly total: Figures;
  readonly groups: readonly GroupFigures[];
  /** Those that got feedback. */
  readonly skills: readonly SkillFeedback[];
  /** Those that had a run, in order. */
  readonly days: readonly DayFigures[];
  readonly input: InputCounts;
}

/** These count all that was read, whatever its date. */
interface InputCounts {
  readonly files: number;
  readonly lines: number;
  readonly repeated_runs: number;
  readonly repeated_outcomes: number;
  readonly malformed_lines: number;
  readonly newer_lines: number;
}

export const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);

/** What the shares of tiers and failures are taken of. */
export const finishedRuns = ({ runs, superseded_runs: superseded = 0 }: RunFigures): number => runs - superseded;
