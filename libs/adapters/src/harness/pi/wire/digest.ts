import type { Tokens } from '@pragent/domain';
import * as z from 'zod';

export type StreamEnding =
  | { readonly kind: 'finished' }
  /** The model did not get to finish: an output limit, a filter or a refusal. */
  | { readonly kind: 'stopped'; readonly reason: string }
  | { readonly kind: 'error'; readonly detail: string }
  /** The stream lacks its last event. */
  | { readonly kind: 'cut' };

/** What a whole stream says, read by us because pi takes several failures for success. */
export interface Digest {
  readonly ending: StreamEnding;
  /** As last reported, so complete only if the stream finished or stopped. */
  readonly tokens?: Tokens;
  /** The same answer with its deltas joined, as pi parses a tool's arguments anew at each one. */
  readonly replay?: readonly Readonly<Record<string, unknown>>[];
}

export const count = z.number().nonnegative().catch(0);

export function endingOf(reason: string | null | undefined, finishing: readonly string[]): StreamEnding {
  if (!reason) return { kind: 'cut' };
  return finishing.includes(reason) ? { kind: 'finished' } : { kind: 'stopped', reason };
}

export const errorEnding = (error: unknown): StreamEnding => ({ kind: 'error', detail: JSON.stringify(error) });

/** From totals that include the cached and the reasoning tokens. */
export const tokensFromTotals = (totals: Tokens): Tokens => ({
  ...totals,
  input: Math.max(0, totals.input - totals.cacheRead - totals.cacheWrite),
  output: Math.max(0, totals.output - totals.reasoning),
});
