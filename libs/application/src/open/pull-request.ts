import {
  ForgeError,
  labelLayer,
  readTargetRules,
  stillProven,
  treeFiles,
  usageError,
  type PullRequest,
} from '@pragent/domain';
import { chooseSkills } from '../policy/choose-skills';
import type { Plugins } from '../policy/plugins';
import { policyOf, readOrgPolicy, underOrgPolicy } from '../policy/policy';
import { targetFiles } from '../policy/trusted-files';
import { withForgeCommits } from '../pull-request/commit-messages';
import {
  commandLayers,
  contextOf,
  inputsFrom,
  readConversation,
  type CarryOptions,
} from '../pull-request/conversation';
import type { FoundForge } from '../pull-request/find-forge';
import { underIgnoreAuthors } from '../pull-request/ignored-authors';
import { readLinkedIssues } from '../pull-request/linked-issues';
import { orClose, requireModel, type Runtime } from '../runtime/runtime';
import type { OpenChange, ServerAttempt, SourceOptions } from './change';
import { openLinkedRepos } from './linked-repos';

export interface PullRequestSource extends SourceOptions, CarryOptions, FoundForge {
  readonly kind: 'pull_request';
  /** As the caller has already read it. */
  readonly pullRequest?: PullRequest;
  readonly plugins: Plugins;
  readonly publishes: boolean;
  /** A checkout to borrow objects from, if there is one. */
  readonly checkoutPath?: string;
  readonly server?: ServerAttempt;
}

/** A pull request, under the rules of its target branch. */
export async function openPullRequest(source: PullRequestSource, given: Runtime): Promise<OpenChange> {
  const { forge, origin, plugins, publishes, checkoutPath, named, server } = source;
  const { ports, signal } = given;
  const pullRequest = source.pullRequest ?? (await forge.readPullRequest());
  const commits = { ...pullRequest, remote: forge.remote, checkoutPath, isLease: server !== undefined, signal };
  const repository = await ports.repositories.openPullRequest(commits);
  const { checkoutRoot, target } = repository;

  return orClose(repository, async () => {
    const operatorFiles = targetFiles(repository, ports.disk);
    const org = await readOrgPolicy(given, operatorFiles);
    if (org?.plugins.length && (await ports.disk.pathInCheckout(org.folder, checkoutRoot)) !== undefined) {
      throw usageError('an org policy inside the checkout cannot name plugins; keep it outside');
    }
    const runtime = underOrgPolicy(org, given);
    const { operator } = runtime;
    requireModel(source.missingModel, runtime);
    const { config, profile, notes: onRules } = await readTargetRules(repository);
    const { policy } = policyOf(operator, org, config);
    await source.onPolicy?.(policy);
    const known = { forge, pullRequest, origin, policy, announcedHeads: server?.announcedHeads };
    const context = await contextOf(known, server?.storage, runtime);

    // Publishing or storing without the conversation would forget the earlier blockers, unless they are not wanted anyway.
    const unlessNeeded = (error: unknown) => {
      if (server || (source.previous && publishes) || !(error instanceof ForgeError)) throw error;
      context.warn(`Comments and labels are left out of account: ${error.message}`);
      return [undefined, undefined] as const;
    };
    const [conversation, labelled] = await Promise.all([
      readConversation(context),
      labelLayer(pullRequest, forge, context.isEntitled),
    ]).catch(unlessNeeded);
    const asked = [...(labelled?.layers ?? []), ...commandLayers(pullRequest, conversation)];
    const layered = policyOf(operator, org, config, ...asked);
    const lowering = layered.origins['tiers.force'] === labelled?.layers[0]?.name ? labelled?.lowering : undefined;
    const own = { files: treeFiles(target), root: '' };
    const chosen = await chooseSkills({ named, layered, org, operatorFiles, checkoutRoot, repository: own }, runtime);
    const withdrawals = await stillProven(conversation?.withdrawals ?? [], repository.head);
    const carrying = publishes || server ? source : { ...source, insists: true };
    const inputs = inputsFrom(context, conversation, carrying, withdrawals);
    const { skills, ...author } = await underIgnoreAuthors(chosen, context, {
      label: labelled?.layers[0],
      commands: conversation?.commands,
      history: inputs.history,
    });
    const hasReader = operator.harness && skills.skills.some(({ kind }) => kind === 'model');
    const [closed, links] = hasReader
      ? await Promise.all([readLinkedIssues(context), openLinkedRepos(org, context, source.findRepository, runtime)])
      : [];
    const linked = { issues: closed?.issues, linkedRepos: links?.repos };
    const notes = [
      onRules,
      labelled?.notes,
      chosen.notes,
      author.notes,
      inputs.notes,
      closed?.notes,
      links?.notes,
    ].flatMap((some) => some ?? []);

    return {
      inputs: {
        ...inputs,
        ...linked,
        repository: withForgeCommits(repository, forge),
        layered,
        skills,
        ignoredAuthor: author.ignoredAuthor,
        notes,
        profile,
        instructions: target,
      },
      runtime,
      origin,
      checkoutPath: checkoutRoot,
      sinks: plugins.sinks,
      closeLinks: links?.close,
      onForge: { context, conversation, publishes, server, lowering, group: source.group, reconnect: source.reconnect },
    };
  });
}
