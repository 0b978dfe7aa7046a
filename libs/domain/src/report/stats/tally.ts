import type { RecordedTokens } from '../../model/records';
import type { RunFigures, TierName } from './report';

/** A run, or the part of it that one skill or one model had. */
export interface Spending {
  readonly tokens: RecordedTokens;
  readonly cost_usd: number | null;
  readonly latency_ms: number;
  readonly failures: readonly string[];
}

/** Costs are summed in whole millionths, so that the order of the files cannot change a total. */
const MILLION = 1e6;

export const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);

/** Adds runs up without keeping them. */
export class Tally {
  private runs = 0;
  private unpriced = 0;
  private failed = 0;
  private millionths = 0;
  private readonly tokens = { in: 0, cached: 0, cache_write: 0, out: 0 };
  private readonly tiers = { trivial: 0, lite: 0, full: 0, oversized: 0, none: 0 };
  private readonly causes = new Map<string, number>();
  private readonly latencies = new Map<number, number>();

  /** Adds one run, as the sum of `parts`, which ran side by side. */
  add(tier: TierName, parts: readonly Spending[]): void {
    this.runs++;
    this.tiers[tier]++;

    if (parts.some(({ cost_usd: cost }) => cost === null)) this.unpriced++;
    else for (const { cost_usd: cost } of parts) this.millionths += Math.round((cost ?? 0) * MILLION);

    for (const { tokens } of parts) {
      this.tokens.in += tokens.in;
      this.tokens.cached += tokens.cached;
      this.tokens.cache_write += tokens.cache_write;
      this.tokens.out += tokens.out;
    }

    // Triage is not timed, and is recorded with 0.
    const latency = parts.reduce((longest, { latency_ms: ms }) => Math.max(longest, ms), 0);
    if (latency > 0) increment(this.latencies, threeDigits(latency));

    if (parts.every(({ failures }) => failures.length === 0)) return;
    this.failed++;
    for (const cause of new Set(parts.flatMap(({ failures }) => failures))) increment(this.causes, cause);
  }

  figures(): RunFigures {
    const { runs, unpriced, millionths, tokens, tiers, latencies } = this;
    const priced = runs - unpriced;
    return {
      runs,
      cost_usd: priced === 0 && unpriced > 0 ? null : millionths / MILLION,
      cost_per_run_usd: priced === 0 ? null : Math.round(millionths / priced) / MILLION,
      unpriced_runs: unpriced,
      latency_ms: latencies.size === 0 ? null : { p50: percentile(latencies, 50), p95: percentile(latencies, 95) },
      tokens: { ...tokens },
      cache_share: share(tokens.cached, tokens.in),
      tiers: { ...tiers },
      failed_runs: this.failed,
      failures: Object.fromEntries([...this.causes].sort(([a, x], [b, y]) => y - x || (a < b ? -1 : 1))),
    };
  }
}

function increment<Key>(counts: Map<Key, number>, key: Key): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** Leaves 900 different values for each power of ten, however many runs there are. */
function threeDigits(milliseconds: number): number {
  let step = 1;
  while (milliseconds >= 1000 * step) step *= 10;
  return Math.round(milliseconds / step) * step;
}

/** By nearest rank: the smallest value that at least `percent` of the runs do not exceed. */
function percentile(counts: ReadonlyMap<number, number>, percent: number): number {
  const total = [...counts.values()].reduce((sum, amount) => sum + amount, 0);
  let toGo = Math.ceil((total * percent) / 100);
  return [...counts].sort(([a], [b]) => a - b).find(([, amount]) => (toGo -= amount) <= 0)?.[0] ?? 0;
}
