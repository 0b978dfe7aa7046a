import type { DraftFinding } from '../../model/finding';

export type Place = Pick<DraftFinding, 'file' | 'side' | 'line' | 'endLine'>;

/** A problem that a review should report. */
export interface Label {
  /** A finding at any of these will do. One without lines stands for the whole file. */
  readonly places: readonly [Place, ...Place[]];
  readonly issue: string;
}

/** Two whole snapshots: each file's text by its path. */
export interface WrittenChange {
  readonly kind: 'written';
  readonly base: ReadonlyMap<string, string>;
  readonly head: ReadonlyMap<string, string>;
}

/** What `headId` has added since it left `baseId`. */
export interface CommitRange {
  readonly kind: 'commits';
  /** As in `owner/name`. */
  readonly repo: string;
  readonly cloneUrl: string;
  readonly baseId: string;
  readonly headId: string;
}

/** Of all this, a reviewer sees only the change and the description. */
export interface EvalCase {
  readonly name: string;
  readonly description: string;
  readonly change: WrittenChange | CommitRange;
  /** Empty for a clean change. */
  readonly labels: readonly Label[];
}
