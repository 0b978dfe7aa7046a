import type { Policy } from '../config/policy';
import { readHiddenBlock, type Seal } from '../history/hidden-block';
import type { Binding, ReviewState } from '../history/state';
import type { ChangeReader, Comment, FeedbackReader, PullRequest } from '../ports/forge';
import { isSummary } from '../render';
import { commandsIn, type Command } from './commands';
import { bind, type Entitlement } from './waivers';

export interface Venue {
  readonly forge: Pick<ChangeReader, 'key'> & FeedbackReader;
  readonly pullRequest: PullRequest;
  readonly policy: Policy;
  /** Signs the hidden block. */
  readonly stateKey: string | undefined;
  readonly isEntitled: Entitlement;
}

/** What has been said on a pull request, as far as it can be trusted. */
export interface Conversation {
  readonly summary: Comment | undefined;
  /** From a summary whose block is signed for this place. */
  readonly state: ReviewState | undefined;
  /** Of entitled people only. */
  readonly commands: readonly Command[];
  readonly bindings: readonly Binding[];
  /** Whether a `/pragent review full` has yet to be carried out. */
  readonly wantsFull: boolean;
}

export const sealOf = ({ forge, pullRequest, policy, stateKey }: Venue): Seal | undefined =>
  stateKey === undefined
    ? undefined
    : { key: stateKey, place: [forge.key, pullRequest.targetBranch, policy.comment.id] };

export async function readConversation(venue: Venue): Promise<Conversation> {
  const { forge, pullRequest, policy, isEntitled } = venue;
  const comments = await forge.listComments();
  const summary = comments.findLast(
    ({ kind, isOwn, body }) => kind === 'conversation' && isOwn && isSummary(body, policy.comment.id),
  );

  const seal = sealOf(venue);
  // Whoever can edit an unsigned block has write access. Where that is enough to waive, it may still tie down commands.
  const anyWriterMayWaive = policy.waivers.users.length === 0 && policy.waivers.allow_author;
  const shown = summary && (seal || anyWriterMayWaive) ? readHiddenBlock(summary.body, seal) : undefined;

  const commands: Command[] = [];
  for (const command of comments.flatMap(commandsIn)) if (await isEntitled(command.author)) commands.push(command);
  const bindings = bind(commands, shown, pullRequest.headId);
  const wantsFull = bindings.some((binding) => binding.deepens !== undefined && !shown?.bindings.includes(binding));
  return { summary, state: seal && shown, commands, bindings, wantsFull };
}
