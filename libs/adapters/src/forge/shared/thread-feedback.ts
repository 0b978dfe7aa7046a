import type { Person, ThreadFeedback } from '@pragent/domain';

interface ReactedThread {
  readonly body: string;
  readonly resolvedBy: Person | null | undefined;
  /** A deleted account is `null`. */
  readonly reactions: readonly { readonly emoji: string; readonly user: Person | null }[];
}

/** `thumbs` are the forge's names for the two. */
export function threadFeedback(
  { body, resolvedBy, reactions }: ReactedThread,
  thumbs: { readonly up: RegExp; readonly down: RegExp },
  ownId: string | undefined,
): ThreadFeedback {
  const isOther = (person: Person | null | undefined): person is Person => Boolean(person) && person?.id !== ownId;
  const who = (thumb: RegExp) =>
    reactions.flatMap(({ emoji, user }) => (thumb.test(emoji) && isOther(user) ? user : []));
  return {
    body,
    thumbsUp: who(thumbs.up),
    thumbsDown: who(thumbs.down),
    resolvedBy: isOther(resolvedBy) ? resolvedBy : undefined,
  };
}
