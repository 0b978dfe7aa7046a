import { outcomesOf, readConversation, readResponses } from '@pragent/application';
import {
  readConfig,
  ReviewError,
  type OutcomeRecord,
  type Policy,
  type PullRequest,
  type ServerStorage,
} from '@pragent/domain';
import { forgeToken, locatePullRequest, whyNoToken, type ForgeType } from '../forge';
import { openPullRequest } from '../git';
import { findForge, findPluginForge, type FoundForge } from './find-forge';
import { policyOf, readOrgPolicy } from './operator';
import type { Plugins } from './plugins';
import type { Runtime } from './runtime';
import { targetFiles } from './target-files';
import { venueOf } from './venue';

export interface FeedbackRequest extends FoundForge {
  readonly pullRequest: PullRequest;
  /** A checkout to borrow objects from. */
  readonly checkoutPath: string;
  readonly storage?: ServerStorage;
}

const UNSIGNED =
  "the review's hidden block is missing, or is not signed with this key; set PRAGENT_STATE_KEY, or else the model's API key, as the reviews do";

/** A token is needed even to read, since it tells which comments are pragent's. */
export async function findFeedbackForge(
  { url, platform }: { url: string; platform?: ForgeType },
  plugins: Plugins,
  runtime: Runtime,
): Promise<FoundForge> {
  const byPlugin = await findPluginForge(url, plugins, runtime);
  if (byPlugin) return byPlugin;
  const { env } = runtime;
  const address = await locatePullRequest({ url, platform, env });
  if (!forgeToken(address, env, platform)) throw new ReviewError('usage', whyNoToken(address, env, platform));
  return findForge({ url, platform, needsToken: true }, runtime);
}

/** Only the target's rules are needed, and the commits of a closed pull request may be gone. */
export const targetAlone = (pullRequest: PullRequest): PullRequest => ({
  ...pullRequest,
  baseId: pullRequest.targetId,
  headId: pullRequest.targetId,
});

async function readPolicy({ forge, pullRequest, checkoutPath }: FeedbackRequest, runtime: Runtime): Promise<Policy> {
  const { operator, env, signal } = runtime;
  const source = { ...targetAlone(pullRequest), remote: forge.remote, checkoutPath, env, signal };
  const repository = await openPullRequest(source);
  try {
    const org = await readOrgPolicy(operator, targetFiles(repository));
    return policyOf(operator, org, await readConfig(repository.target)).policy;
  } finally {
    await repository.close();
  }
}

/** The redacted outcomes so far, found without a review. `undefined` when the pull request has had none. */
export async function collectFeedback(
  request: FeedbackRequest,
  runtime: Runtime,
): Promise<OutcomeRecord[] | undefined> {
  const { forge, pullRequest, origin, storage } = request;
  const venue = await venueOf({ forge, pullRequest, policy: await readPolicy(request, runtime) }, storage, runtime);
  const conversation = await readConversation(venue);
  if (!conversation.posted) {
    if (conversation.summary) throw new ReviewError('usage', UNSIGNED);
    return undefined;
  }
  const responses = await readResponses(venue, conversation);
  return runtime.redactor.deep(outcomesOf(venue, { ...conversation, responses, origin, at: Date.now() }));
}
