import {
  briefOf,
  commandLayers,
  entitlement,
  ForgeError,
  labelLayer,
  publish,
  readConversation,
  readPullRequestConfig,
  readVariable,
  summaryOf,
  type Forge,
  type Remembering,
  type Stage,
} from '@pragent/domain';
import { treeFiles, type SkillChoice } from '@pragent/skills';
import { openPullRequest } from '../git';
import { chooseSkills } from './choose-skills';
import { policyOf, readOrgPolicy } from './operator';
import { warnerOf, type Runtime } from './runtime';
import { orClose, type Subject } from './subject';
import { targetFiles } from './target-files';

export interface PullRequestRequest extends Remembering {
  readonly forge: Forge;
  /** A checkout to borrow objects from, if there is one. */
  readonly checkoutPath?: string;
  readonly named: SkillChoice;
}

/** A pull request, under the rules of its target branch. */
export async function openPullRequestSubject(request: PullRequestRequest, runtime: Runtime): Promise<Subject> {
  const { forge, checkoutPath, named } = request;
  const { operator, env, signal } = runtime;
  const warn = warnerOf(runtime);
  const pullRequest = await forge.readPullRequest();
  const repository = await openPullRequest({ ...pullRequest, remote: forge.remote, checkoutPath, env, signal });

  return orClose(repository, async () => {
    const operatorFiles = targetFiles(repository);
    const org = await readOrgPolicy(operator, operatorFiles);
    const config = await readPullRequestConfig(repository);
    const { policy } = policyOf(operator, org, config.layer);
    const stage: Stage = {
      forge,
      pullRequest,
      policy,
      stateKey: readVariable(env, 'STATE_KEY')?.value ?? operator.connection?.apiKey,
      isEntitled: entitlement(policy.waivers, pullRequest, forge),
      needsRetry: true,
      warn,
    };

    const [conversation, labelled] = await Promise.all([
      readConversation(stage).catch((error: unknown) => {
        // Going on would forget the earlier blockers, unless they are not wanted anyway.
        if (request.previous || !(error instanceof ForgeError)) throw error;
        warn(`The comments could not be read: ${error.message}`);
        return undefined;
      }),
      labelLayer(pullRequest, forge, stage.isEntitled),
    ]);
    const layered = policyOf(
      operator,
      org,
      config.layer,
      ...labelled.layers,
      ...commandLayers(pullRequest, conversation),
    );
    const own = { files: treeFiles(repository.target), root: '' };
    const skills = await chooseSkills({ named, layered, org, operatorFiles, repository: own }, runtime);
    const brief = briefOf(stage, conversation, request);
    const notes = [...config.notes, ...labelled.notes, ...brief.notes];

    return {
      job: {
        ...brief,
        repository,
        layered,
        skills,
        notes,
        instructions: repository.target,
        fromFork: pullRequest.fromFork,
      },
      comment: (review) => summaryOf(review, stage, conversation?.bindings ?? [], false),
      publish: (review) => publish(review, stage, conversation),
      close: () => repository.close(),
    };
  });
}
