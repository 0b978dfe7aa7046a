import { commentOf, followFindings, messageOf, type RenderedComment, type Review } from '@pragent/domain';
import type { OpenChange } from './open/open-change';
import type { Conversation } from './pull-request/conversation';
import { publish, storeOnly, summaryOf, type Publication } from './pull-request/publish';
import type { Runtime } from './runtime/runtime';

export interface Published {
  readonly publication: Publication;
  /** The findings that the pull request has been shown by now, and what has become of each. */
  readonly posted?: Conversation['posted'];
}

/** Puts the review on its pull request, if it has one and that is wanted. Never rejects. */
export async function publishReview(
  review: Review,
  { onForge, repository }: OpenChange,
  { signal }: Runtime,
): Promise<Published> {
  if (!onForge) return { publication: { kind: 'withheld' } };
  const { context, conversation, publishes, server } = onForge;
  let posted = conversation?.posted;

  async function publishIfWanted(): Promise<Publication> {
    const heldBack = await server?.holdBack(review);
    if (heldBack) return heldBack;
    if (server && !publishes) return storeOnly(review, context, conversation);
    // A cancelled CI job has usually been replaced by one for a newer push.
    if (!publishes || (signal.aborted && !server)) return { kind: 'withheld' };
    posted = await followFindings(posted ?? [], { review, head: repository.head }).catch((error: unknown) => {
      context.warn(`Fixes were not looked for: ${messageOf(error)}`);
      return posted;
    });
    return publish(review, context, conversation, posted);
  }

  const publication = await publishIfWanted().catch((cause: unknown): Publication => {
    const error = cause instanceof Error ? cause : new Error(String(cause));
    return { kind: 'failed', reason: error.message, error };
  });
  return { publication, posted };
}

export const commentOn = (
  review: Review,
  { onForge, inputs, commentOptions }: OpenChange,
  posted: Published['posted'],
): RenderedComment =>
  onForge
    ? summaryOf(review, onForge.context, { bindings: onForge.conversation?.bindings, posted }, false)
    : commentOf(review, inputs.layered.policy, commentOptions);
