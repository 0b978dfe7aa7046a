import {
  briefOf,
  commandLayers,
  keep,
  publish,
  readConversation,
  summaryOf,
  type Remembering,
  type Stage,
} from '@pragent/application';
import { ForgeError, labelLayer, readTargetRules, ReviewError, type ServerTerms } from '@pragent/domain';
import { treeFiles, type SkillChoice } from '@pragent/skills';
import { openPullRequest } from '../git';
import { chooseSkills } from './choose-skills';
import { feedbackAtReview } from './feedback-at-review';
import type { FoundForge } from './find-forge';
import { policyOf, readOrgPolicy } from './operator';
import type { Plugins } from './plugins';
import { warnerOf, type Runtime } from './runtime';
import { orClose, type Subject } from './subject';
import { pathInCheckout, targetFiles } from './target-files';
import { venueOf } from './venue';

export interface PullRequestRequest extends Remembering, FoundForge {
  readonly plugins: Plugins;
  readonly publishes: boolean;
  /** A checkout to borrow objects from, if there is one. */
  readonly checkoutPath?: string;
  readonly named: SkillChoice;
  readonly server?: ServerTerms;
}

/** A pull request, under the rules of its target branch. */
export async function openPullRequestSubject(request: PullRequestRequest, runtime: Runtime): Promise<Subject> {
  const { forge, origin, plugins, checkoutPath, named, server } = request;
  const { operator, env, signal } = runtime;
  const warn = warnerOf(runtime);
  const pullRequest = await forge.readPullRequest();
  const repository = await openPullRequest({ ...pullRequest, remote: forge.remote, checkoutPath, env, signal });

  return orClose(repository, async () => {
    const operatorFiles = targetFiles(repository);
    const org = await readOrgPolicy(operator, operatorFiles);
    const { checkoutRoot } = repository;
    if (org?.plugins.length && (await pathInCheckout(org.folder, checkoutRoot)) !== undefined) {
      throw new ReviewError('usage', 'an org policy inside the checkout cannot name plugins; keep it outside');
    }
    const rules = await readTargetRules(repository);
    const { policy } = policyOf(operator, org, rules.config);
    const venue = await venueOf({ forge, pullRequest, policy }, server?.storage, runtime);
    const stage: Stage = { ...venue, forge, needsRetry: !server, warn };

    // Publishing or storing without the conversation would forget the earlier blockers, unless they are not wanted anyway.
    const unlessNeeded = (error: unknown) => {
      if (server || (request.previous && request.publishes) || !(error instanceof ForgeError)) throw error;
      warn(`Comments and labels are left out of account: ${error.message}`);
      return [undefined, undefined] as const;
    };
    const [conversation, labelled] = await Promise.all([
      readConversation(stage),
      labelLayer(pullRequest, forge, stage.isEntitled),
    ]).catch(unlessNeeded);
    const layered = policyOf(
      operator,
      org,
      rules.config,
      ...(labelled?.layers ?? []),
      ...commandLayers(pullRequest, conversation),
    );
    const own = { files: treeFiles(repository.target), root: '' };
    const skills = await chooseSkills({ named, layered, org, operatorFiles, checkoutRoot, repository: own }, runtime);
    const brief = briefOf(stage, conversation, request);
    const notes = [...rules.notes, ...(labelled?.notes ?? []), ...skills.notes, ...brief.notes];
    const feedback = feedbackAtReview({ venue, conversation, origin, head: repository.head }, runtime);

    return {
      job: {
        ...brief,
        repository,
        layered,
        skills,
        notes,
        profile: rules.profile,
        instructions: repository.target,
        fromFork: pullRequest.fromFork,
        server: server && { ...server, pullRequest: forge.key },
      },
      origin,
      checkoutPath: repository.checkoutRoot,
      sinks: plugins.sinks,
      comment: (review) =>
        summaryOf(review, stage, { bindings: conversation?.bindings, posted: feedback.posted() }, false),
      publish: async (review) => publish(review, stage, conversation, await feedback.follow(review)),
      keep: server && ((review) => keep(review, stage, conversation)),
      outcomes: feedback.outcomes,
      close: () => repository.close(),
    };
  });
}
