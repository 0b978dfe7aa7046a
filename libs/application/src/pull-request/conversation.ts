import {
  bind,
  commandsIn,
  isSummary,
  readHiddenBlock,
  type Binding,
  type ChangeReader,
  type Command,
  type Comment,
  type Entitlement,
  type FeedbackReader,
  type Policy,
  type PostedFinding,
  type PullRequest,
  type ReviewState,
  type Seal,
} from '@pragent/domain';
import type { PullRequestMemory } from '../storage/memory';

export interface Venue {
  readonly forge: Pick<ChangeReader, 'key'> & FeedbackReader;
  readonly pullRequest: PullRequest;
  readonly policy: Policy;
  /** Signs the hidden block. */
  readonly stateKey: string | undefined;
  readonly isEntitled: Entitlement;
  /** The server's, which it trusts over the hidden block. */
  readonly memory?: PullRequestMemory;
}

/** What has been said on a pull request, as far as it can be trusted. */
export interface Conversation {
  readonly summary: Comment | undefined;
  /** From storage, else from a summary whose block is signed for this place. */
  readonly state: ReviewState | undefined;
  /** Of entitled people only. */
  readonly commands: readonly Command[];
  readonly bindings: readonly Binding[];
  /** `undefined` when no earlier review can be trusted. */
  readonly posted: readonly PostedFinding[] | undefined;
  /** Whether the token's identity has written an inline comment. */
  readonly hasThreads: boolean;
  /** Whether a `/pragent review full` has yet to be carried out. */
  readonly wantsFull: boolean;
}

export const sealOf = ({ forge, pullRequest, policy, stateKey }: Venue): Seal | undefined =>
  stateKey === undefined
    ? undefined
    : { key: stateKey, place: [forge.key, pullRequest.targetBranch, policy.comment.id] };

export async function readConversation(venue: Venue): Promise<Conversation> {
  const { forge, pullRequest, policy, isEntitled, memory } = venue;
  const comments = await forge.listComments();
  const summary = comments.findLast(
    ({ kind, isOwn, body }) => kind === 'conversation' && isOwn && isSummary(body, policy.comment.id),
  );

  const seal = sealOf(venue);
  // Whoever can edit an unsigned block has write access. Where that is enough to waive, it may still tie down commands
  // and feedback.
  const anyWriterMayWaive = policy.waivers.users.length === 0 && policy.waivers.allow_author;
  const block = summary && (seal || anyWriterMayWaive) ? readHiddenBlock(summary.body, seal) : undefined;
  const stored = await memory?.load();
  // A state is stored before it is published. Until that is confirmed, only the block tells what people have seen.
  const shown = stored?.isShown ? stored.state : block;
  const known = [...(shown?.bindings ?? []), ...(stored?.state.bindings ?? [])];

  const commands: Command[] = [];
  for (const command of comments.flatMap(commandsIn)) if (await isEntitled(command.author)) commands.push(command);
  const bindings = bind(commands, { known, shown, hasReview: Boolean(shown ?? stored) }, pullRequest.headId);
  const wantsFull = bindings.some((binding) => binding.deepens !== undefined && !known.includes(binding));
  const last = stored?.state ?? block;
  return {
    summary,
    state: stored?.state ?? (seal && block),
    commands,
    bindings,
    posted: last && (last.posted ?? []),
    hasThreads: comments.some(({ kind, isOwn }) => kind === 'inline' && isOwn),
    wantsFull,
  };
}
