import { costOf, NO_TOKENS, priceAt, type Price } from '../../model/cost';
import type { Call } from '../../ports/harness';

/** With less, a model that thinks would be paid for and cut off before its answer. */
export const MIN_OUTPUT_TOKENS = 2048;

/** What a run is expected to go on doing, however far it has come. It errs on the long side. */
const AHEAD = { steps: 6, readPerStep: 3000, outputPerStep: 1000 } as const;
/** A long tool reply, which counts byte by byte until the provider has counted it. */
const UNCOUNTED_TOKENS = 30_000;

/** Of the ceiling: the full tier has five runs. */
const TASK_SHARE = 1 / 5;

/** No cache hit is counted on, since an entry may have expired. */
export function worstCaseOf({ inputTokens, maxOutputTokens }: Call, price: Price): number {
  const { input, cacheWrite, cacheRead, output } = priceAt(price, inputTokens);
  return (inputTokens * Math.max(input, cacheWrite, cacheRead) + maxOutputTokens * output) / 1e6;
}

/** How much of its output `usd` covers at worst. `undefined` when that is too little to make the call. */
export function outputCovered(call: Call, price: Price, usd: number): number | undefined {
  if (worstCaseOf(call, price) <= usd) return call.maxOutputTokens;
  const tokens = Math.floor(
    ((usd - worstCaseOf({ ...call, maxOutputTokens: 0 }, price)) * 1e6) / priceAt(price, call.inputTokens).output,
  );
  return tokens >= MIN_OUTPUT_TOKENS ? tokens : undefined;
}

interface RunSoFar {
  readonly contextTokens: number;
  readonly isCached: boolean;
  /** What its last step cost, not counting the first, which pays for the prefix. */
  readonly stepUsd: number;
  readonly maxOutputTokens: number;
}

export interface Forecast {
  /** What finishing is likely to cost. */
  readonly likelyUsd: number;
  /** What its last call must be able to reserve. */
  readonly headroomUsd: number;
}

export function forecast({ contextTokens, isCached, stepUsd, maxOutputTokens }: RunSoFar, price: Price): Forecast {
  const added = AHEAD.readPerStep + AHEAD.outputPerStep;
  const midway = contextTokens + (AHEAD.steps * added) / 2;
  const step = { ...NO_TOKENS, cacheRead: midway, cacheWrite: added, output: AHEAD.outputPerStep };
  const opening = isCached ? 0 : costOf({ ...NO_TOKENS, cacheWrite: contextTokens }, price);
  const inputTokens = contextTokens + AHEAD.steps * added + UNCOUNTED_TOKENS;
  return {
    likelyUsd: opening + AHEAD.steps * Math.max(costOf(step, price), stepUsd),
    headroomUsd: worstCaseOf({ inputTokens, maxOutputTokens }, price),
  };
}

/** What these runs need if all are to finish. Calls can take turns, so one headroom serves them all. */
export const neededToFinish = (runs: readonly Forecast[]): number =>
  runs.reduce((sum, { likelyUsd }) => sum + likelyUsd, 0) + Math.max(...runs.map(({ headroomUsd }) => headroomUsd));

/** The tokens that one run's part of the ceiling buys, half of them read and half written. */
export function taskAllowance(ceilingUsd: number, price: Price): number | undefined {
  const tokens = Math.floor((ceilingUsd * TASK_SHARE) / costOf({ ...NO_TOKENS, cacheWrite: 0.5, output: 0.5 }, price));
  return Number.isFinite(tokens) ? tokens : undefined;
}
