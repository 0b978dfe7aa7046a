import { historyFromState, waiversOf, type Layer, type PullRequest, type ReviewRequest } from '@pragent/domain';
import type { Conversation, Venue } from './conversation';

export interface Remembering {
  /** Whether the last review counts at all. Dismissals and overrides always do. */
  readonly previous: boolean;
  readonly full: boolean;
}

/** What a pull request adds to the review of its change. */
export function briefOf(
  { pullRequest, stateKey, memory }: Venue,
  conversation: Conversation | undefined,
  { previous, full }: Remembering,
): Required<Pick<ReviewRequest, 'description' | 'history' | 'notes'>> & Pick<ReviewRequest, 'override'> {
  const { summary, state, commands = [], bindings = [], wantsFull = false } = conversation ?? {};
  const { dismissals, override, notes } = waiversOf(commands, bindings, pullRequest.headId);
  const whyNothing =
    stateKey === undefined
      ? 'there is no key to sign it with. Set PRAGENT_STATE_KEY'
      : 'its hidden block is missing, or is not signed for this pull request and target';
  return {
    description: `${pullRequest.title}\n\n${pullRequest.description}`,
    history: historyFromState({
      state: previous ? state : undefined,
      spentUsd: memory?.spentUsd ?? state?.spentUsd ?? 0,
      dismissals,
      rejections: [...dismissals, ...(memory?.rejections ?? [])],
      full: full || wantsFull,
    }),
    override,
    notes: [
      ...(previous && summary && !state ? [`Nothing was carried from the last review: ${whyNothing}.`] : []),
      ...notes,
    ],
  };
}

/** `/pragent review full` keeps the full tier for as long as the head that it was asked for. */
export const commandLayers = ({ headId }: PullRequest, conversation: Conversation | undefined): Layer[] =>
  conversation?.bindings.some(({ deepens }) => deepens === headId)
    ? [{ name: '/pragent review full', values: { 'tiers.force': 'full' } }]
    : [];
