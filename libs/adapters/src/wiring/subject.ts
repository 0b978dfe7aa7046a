import type { Delivery } from '@pragent/application';
import type { Origin, OutcomeRecord, RenderedComment, Review, Sink } from '@pragent/domain';
import type { ReviewJob } from './use-cases';

/** A change that is open for review, wherever it comes from. */
export interface Subject {
  readonly job: ReviewJob;
  readonly origin: Origin;
  /** Where a replay will look for the commits. */
  readonly checkoutPath?: string;
  readonly sinks: readonly Sink[];
  comment(review: Review): RenderedComment;
  /** Absent when there is nowhere to publish. */
  publish?(review: Review): Promise<Delivery>;
  /** On the server, in place of `publish`: stores what the next review needs, and posts nothing. */
  keep?(review: Review): Promise<'kept' | 'superseded'>;
  /** What people did about the findings of earlier reviews. Never rejects. */
  outcomes?(review: Review): Promise<OutcomeRecord[]>;
  /** Why the change may be empty, and what to pass instead. */
  explainEmpty?(): Promise<string>;
  close(): Promise<void>;
}

/** Closes what is open if the rest of the opening fails. */
export async function orClose<Result>(open: Pick<Subject, 'close'>, rest: () => Promise<Result>): Promise<Result> {
  try {
    return await rest();
  } catch (error) {
    await open.close();
    throw error;
  }
}
