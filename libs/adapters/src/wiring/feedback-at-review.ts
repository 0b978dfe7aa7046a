import { outcomesOf, readResponses, type Conversation, type Venue } from '@pragent/application';
import { followFindings, messageOf, type Origin, type OutcomeRecord, type Review, type Tree } from '@pragent/domain';
import { warnerOf, type Runtime } from './runtime';

interface Setting {
  readonly venue: Venue;
  /** As it was before the review. */
  readonly conversation: Conversation | undefined;
  readonly origin: Origin;
  readonly head: Tree;
}

export interface ReviewFeedback {
  readonly posted: () => Conversation['posted'];
  /** Takes in a review that people are about to see. */
  readonly follow: (review: Review) => Promise<Conversation['posted']>;
  readonly outcomes: () => Promise<OutcomeRecord[]>;
}

/** Nothing here rejects: what goes wrong is a warning. */
export function feedbackAtReview({ venue, conversation, origin, head }: Setting, runtime: Runtime): ReviewFeedback {
  let posted = conversation?.posted;
  const orWarn = (consequence: string) => (error: unknown) => {
    warnerOf(runtime)(`${consequence}: ${messageOf(error)}`);
    return undefined;
  };

  return {
    posted: () => posted,
    async follow(review) {
      const followed = followFindings(posted ?? [], { review, head });
      posted = (await followed.catch(orWarn('Fixes were not looked for'))) ?? posted;
      return posted;
    },
    async outcomes() {
      if (!conversation || runtime.signal.aborted) return [];
      const responses = (await readResponses(venue, conversation).catch(orWarn('Reactions were not collected'))) ?? [];
      return runtime.redactor.deep(outcomesOf(venue, { ...conversation, posted, responses, origin, at: Date.now() }));
    },
  };
}
