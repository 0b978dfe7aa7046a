import { sumCosts } from '../../model/cost';
import type { ComparedFinding, Comparison } from './compare';

export type Replayed = {
  readonly run_id: string;
  readonly repo: string;
  readonly pr: number | null;
  readonly head: string;
} & (Comparison | { readonly error: string });

export interface ReplayTally {
  readonly findings: number;
  readonly accepted: number;
  readonly rejected: number;
}

export interface ReplaySummary {
  readonly schema_version: 1;
  readonly replays: readonly Replayed[];
  readonly total: Readonly<Record<'gained' | 'lost' | 'kept', ReplayTally>> & {
    /** The replays that finished. Only they are counted, since one that failed would look cheap. */
    readonly compared: number;
    readonly cost_before_usd: number | null;
    readonly cost_after_usd: number | null;
  };
}

const tally = (findings: readonly ComparedFinding[]): ReplayTally => ({
  findings: findings.length,
  accepted: findings.filter(({ people }) => people === 'accepted').length,
  rejected: findings.filter(({ people }) => people === 'rejected').length,
});

export function summarizeReplays(replays: readonly Replayed[]): ReplaySummary {
  const whole = replays.flatMap((replay) => ('error' in replay || replay.failures.length > 0 ? [] : replay));
  return {
    schema_version: 1,
    replays,
    total: {
      compared: whole.length,
      gained: tally(whole.flatMap(({ gained }) => gained)),
      lost: tally(whole.flatMap(({ lost }) => lost)),
      kept: tally(whole.flatMap(({ kept }) => kept)),
      cost_before_usd: sumCosts(whole.map(({ before }) => before.cost_usd)),
      cost_after_usd: sumCosts(whole.map(({ after }) => after.cost_usd)),
    },
  };
}
