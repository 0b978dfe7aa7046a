import { HOW_TO_SET_A_MODEL, ReviewError, type ChangeRequest, type SkillChoice } from '@pragent/domain';
import { loadPluginsOutside } from '../policy/plugins';
import { hasNamedSkills } from '../policy/skill-sources';
import type { CarryOptions } from '../pull-request/conversation';
import { connectPullRequest, findPluginForge } from '../pull-request/find-forge';
import type { Runtime } from '../runtime/runtime';
import type { LocalSource } from './local';
import type { PullRequestSource } from './pull-request';

/** What a person or a CI job said about the change to review. */
export interface SourceChoice extends CarryOptions, Pick<ChangeRequest, 'base' | 'head' | 'uncommitted'> {
  readonly path: string;
  readonly named: SkillChoice;
  /** Whether a flag asks for a local review, even in CI. */
  readonly local: boolean;
  readonly url?: string;
  readonly platform?: string;
  readonly publishes: boolean;
}

/** In CI or with a URL, the pull request; otherwise a change in the repository at hand. */
export async function chooseSource(choice: SourceChoice, runtime: Runtime): Promise<LocalSource | PullRequestSource> {
  const { path, named, local, url, platform, publishes } = choice;
  const { env, operator, ports } = runtime;
  const ci = ports.forges.detectCi();
  const plugins = !local && (url ?? platform ?? ci ?? env.CI) ? await loadPluginsOutside(path, runtime) : undefined;
  const byPlugin = plugins && (await findPluginForge(url, plugins, runtime));
  const isLocal = !plugins || !(byPlugin ?? url ?? platform ?? ci);

  // In a pipeline, a secret that was never defined must not quietly turn the review off.
  if (!operator.harness && !hasNamedSkills(named) && (ci ?? (!isLocal && publishes))) {
    const where = ci ? ' in this CI job' : '';
    throw new ReviewError('usage', `no model is configured${where}; ${HOW_TO_SET_A_MODEL}, or pass --skill rules`);
  }
  if (isLocal) return { ...choice, kind: 'local' };
  if (operator.batch && publishes) {
    throw new ReviewError(
      'usage',
      '--batch may take a day, so it cannot publish a review; drop it, or pass --no-publish',
    );
  }

  const source = { ...choice, kind: 'pull_request', plugins, checkoutPath: path } as const;
  if (byPlugin) return { ...source, ...byPlugin };
  const location = await ports.forges.locatePullRequest({ url, platform });
  if (!location.token && publishes) throw new ReviewError('usage', `${location.whyNoToken}, or pass --no-publish`);
  return { ...source, ...(await connectPullRequest(location, runtime)) };
}
