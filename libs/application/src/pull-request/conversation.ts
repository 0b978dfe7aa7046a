import {
  bind,
  commandsIn,
  entitlement,
  historyFromState,
  isSummary,
  readHiddenBlock,
  waiversOf,
  type Binding,
  type Command,
  type Comment,
  type Entitlement,
  type Forge,
  type Layer,
  type Origin,
  type Policy,
  type PostedFinding,
  type PullRequest,
  type ReviewInputs,
  type ReviewState,
  type Seal,
  type ServerStorage,
} from '@pragent/domain';
import { warnerOf, type Runtime } from '../runtime/runtime';
import { openMemory, type PullRequestMemory } from '../storage/memory';

/** A pull request, whom it trusts, and what is remembered of it. */
export interface PullRequestContext {
  readonly forge: Forge;
  readonly pullRequest: PullRequest;
  readonly origin: Origin;
  readonly policy: Policy;
  /** Signs the hidden block. */
  readonly stateKey: string | undefined;
  readonly isEntitled: Entitlement;
  /** The server's, which it trusts over the hidden block. */
  readonly memory?: PullRequestMemory;
  readonly warn: (message: string) => void;
}

export async function contextOf(
  known: Pick<PullRequestContext, 'forge' | 'pullRequest' | 'origin' | 'policy'>,
  storage: ServerStorage | undefined,
  runtime: Runtime,
): Promise<PullRequestContext> {
  const { forge, pullRequest, policy } = known;
  return {
    ...known,
    stateKey: runtime.operator.stateKey,
    isEntitled: entitlement(policy.waivers, pullRequest, forge),
    memory: storage && (await openMemory(storage, known, runtime)),
    warn: warnerOf(runtime),
  };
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

export const sealOf = ({ forge, pullRequest, policy, stateKey }: PullRequestContext): Seal | undefined =>
  stateKey === undefined
    ? undefined
    : { key: stateKey, place: [forge.key, pullRequest.targetBranch, policy.comment.id] };

export async function readConversation(context: PullRequestContext): Promise<Conversation> {
  const { forge, pullRequest, policy, isEntitled, memory } = context;
  const comments = await forge.listComments();
  const summary = comments.findLast(
    ({ kind, isOwn, body }) => kind === 'conversation' && isOwn && isSummary(body, policy.comment.id),
  );

  const seal = sealOf(context);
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

export interface CarryOptions {
  /** Whether the last review counts at all. Dismissals and overrides always do. */
  readonly previous: boolean;
  readonly full: boolean;
}

/** What a pull request adds to the review of its change. */
export function inputsFrom(
  { pullRequest, stateKey, memory }: PullRequestContext,
  conversation: Conversation | undefined,
  { previous, full }: CarryOptions,
): Required<Pick<ReviewInputs, 'description' | 'history' | 'notes'>> & Pick<ReviewInputs, 'override' | 'fromFork'> {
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
    fromFork: pullRequest.fromFork,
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
