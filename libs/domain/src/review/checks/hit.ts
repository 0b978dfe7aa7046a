import type { LineRange } from '../findings/quotes';

/** What a rule found, on lines of the head. */
export interface Hit extends LineRange {
  readonly category: 'security' | 'correctness';
  readonly title: string;
  readonly explanation: string;
  readonly suggestedFix: string;
}

export interface Scanned {
  readonly path: string;
  readonly lines: readonly string[];
  readonly added: ReadonlySet<number>;
}
