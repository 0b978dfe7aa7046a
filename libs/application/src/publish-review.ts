import { commentOf, followFindings, messageOf, type RenderedComment, type Review } from '@pragent/domain';
import type { OpenChange } from './open/change';
import type { Conversation } from './pull-request/conversation';
import { publish, storeOnly, summaryOf, type Publication } from './pull-request/publish';
import type { Runtime } from './runtime/runtime';

export interface ReviewOutcome {
  readonly review: Review;
  readonly publication: Publication;
  /** The summary comment, whole. */
  readonly comment: () => RenderedComment;
  /** The findings that the pull request has been shown by now, and what has become of each. */
  readonly posted?: Conversation['posted'];
  /** For a change without files: why that may be, and what to pass instead. */
  readonly whyEmpty?: string;
}

/** Puts the review on its pull request, if it has one and that is wanted. A failure to do so is in the outcome. */
export async function publishReview(review: Review, change: OpenChange, { signal }: Runtime): Promise<ReviewOutcome> {
  const { onForge, inputs, commentOptions } = change;
  if (!onForge) {
    const comment = () => commentOf(review, inputs.layered.policy, commentOptions);
    const whyEmpty = review.files.length === 0 ? await change.explainEmpty?.() : undefined;
    return { review, publication: { kind: 'withheld' }, comment, whyEmpty };
  }
  const { context, conversation, publishes, server } = onForge;
  let posted = conversation?.posted;

  async function publishIfWanted(): Promise<Publication> {
    const heldBack = await server?.holdBack(review);
    if (heldBack) return heldBack;
    if (server && !publishes) return storeOnly(review, context, conversation);
    // A cancelled CI job has usually been replaced by one for a newer push.
    if (!publishes || (signal.aborted && !server)) return { kind: 'withheld' };
    posted = await followFindings(posted ?? [], { review, head: inputs.repository.head }).catch((error: unknown) => {
      context.warn(`Fixes were not looked for: ${messageOf(error)}`);
      return posted;
    });
    return publish(review, context, conversation, posted);
  }

  const publication = await publishIfWanted().catch((cause: unknown): Publication => {
    const error = cause instanceof Error ? cause : new Error(String(cause));
    return { kind: 'failed', reason: error.message, error };
  });
  const comment = () => summaryOf(review, context, { bindings: conversation?.bindings, posted }, false);
  return { review, publication, comment, posted };
}
