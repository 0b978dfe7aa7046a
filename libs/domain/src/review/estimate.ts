import { MIN_OUTPUT_TOKENS, worstCaseOf } from '../agent/budget/forecast';
import { CHARACTERS_PER_TOKEN } from '../model/batch';
import { ASSUMED_PRICE, costOf, NO_TOKENS, sumTokens, type Price, type Tokens } from '../model/cost';
import type { Model } from '../ports/harness';

/** What the estimate takes a run to do. These are assumptions, not measurements. */
export const ASSUMED_RUN = { steps: 4, readPerStep: 3000, outputPerStep: 500 } as const;

export interface PlannedRun {
  readonly model: Model;
  readonly order: number;
  readonly isExtra: boolean;
  /** Equal for the runs that can read one cache entry. */
  readonly prefix: string;
  readonly prefixTokens: number;
  readonly taskTokens: number;
}

export interface RunEstimate {
  readonly run: PlannedRun;
  readonly isFinished: boolean;
  readonly tokens: Tokens;
  readonly price: Price | undefined;
}

/** What the runs would spend, one after another in the ledger's order, until it refuses them. */
export function estimateSpending(runs: readonly PlannedRun[], limitUsd: number): RunEstimate[] {
  const spending: RunEstimate[] = [];
  const cached = new Set<string>();
  const stoppedAt = new Map<string, number>();
  let left = limitUsd;

  for (const run of runs.toSorted((a, b) => Number(a.isExtra) - Number(b.isExtra) || a.order - b.order)) {
    const { model, order, prefix } = run;
    const isHalted = spending.at(-1)?.isFinished === false;
    if (isHalted || order > (stoppedAt.get(model.name) ?? Infinity)) continue;

    const price = model.price ?? ASSUMED_PRICE;
    const paid: Tokens[] = [];
    for (const { tokens, inputTokens } of stepsOf(run, cached.has(prefix))) {
      if (worstCaseOf({ inputTokens, maxOutputTokens: MIN_OUTPUT_TOKENS }, price) > left) break;
      left -= costOf(tokens, price);
      paid.push(tokens);
    }
    const isFinished = paid.length === ASSUMED_RUN.steps;
    if (!isFinished) stoppedAt.set(model.name, order);
    if (paid.length === 0) continue;
    cached.add(prefix);
    spending.push({ run, isFinished, tokens: sumTokens(paid), price: model.price });
  }
  return spending;
}

/** Each step sends all that came before it, from the cache, and what the last step added, which is reserved by the byte. */
function stepsOf({ model, prefixTokens, taskTokens }: PlannedRun, isPrefixCached: boolean) {
  const { steps, readPerStep, outputPerStep } = ASSUMED_RUN;
  const added = readPerStep + outputPerStep;
  const opening = (isPrefixCached ? 0 : prefixTokens) + taskTokens;
  const freshKind = model.billsCacheWrites ? 'cacheWrite' : 'input';
  return Array.from({ length: steps }, (_, step) => {
    const fresh = step === 0 ? opening : added;
    const cacheRead = prefixTokens + taskTokens + step * added - fresh;
    const tokens: Tokens = { ...NO_TOKENS, [freshKind]: fresh, cacheRead, output: outputPerStep };
    return { tokens, inputTokens: cacheRead + fresh * CHARACTERS_PER_TOKEN };
  });
}
