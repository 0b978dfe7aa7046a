import {
  detectCi,
  findForge,
  findPluginForge,
  hasModel,
  loadPluginsOutside,
  namesSkills,
  openLocalSubject,
  openPullRequestSubject,
  type Runtime,
  type Subject,
} from '@pragent/adapters';
import { HOW_TO_SET_A_MODEL, readSetting, ReviewError, trueOrFalse } from '@pragent/domain';
import type { Invocation } from '../invocation';
import type { ReviewFlags } from './flags';

/** In CI or with `--pr`, the pull request; otherwise a change in the repository at hand. */
export async function openSubject(flags: ReviewFlags, runtime: Runtime, { persona }: Invocation): Promise<Subject> {
  const { env, operator } = runtime;
  const { pr: url, platform, repoPath: path = '.', uncommitted = false } = flags;
  const named = { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] };
  const publishes = flags.publish && !flags.dryRun;
  const previous =
    flags.previousReview ?? readSetting('previous-review', undefined, env, trueOrFalse) ?? persona.previousReview;
  const ci = detectCi(env);

  const asksForLocal = [flags.local, flags.base, flags.head, flags.uncommitted].some((flag) => flag !== undefined);
  const plugins =
    !asksForLocal && (url ?? platform ?? ci ?? env.CI) ? await loadPluginsOutside(path, runtime) : undefined;
  const byPlugin = plugins && (await findPluginForge(url, plugins, runtime));
  const isLocal = !plugins || !(byPlugin ?? url ?? platform ?? ci);

  if (!hasModel(operator) && persona.withoutModel) throw new ReviewError('usage', persona.withoutModel);
  // In a pipeline, a secret that was never defined must not quietly turn the review off.
  if (!hasModel(operator) && !namesSkills(named) && (ci ?? (!isLocal && publishes))) {
    const where = ci ? ' in this CI job' : '';
    throw new ReviewError('usage', `no model is configured${where}; ${HOW_TO_SET_A_MODEL}, or pass --skill rules`);
  }
  if (isLocal) {
    if (flags.previousReview)
      throw new ReviewError('usage', '--previous-review needs a pull request; drop it, or pass --pr');
    const base = flags.base ?? flags.baseBranch ?? (uncommitted ? undefined : persona.defaultBase);
    return openLocalSubject({ path, named, base, head: flags.head, uncommitted }, runtime);
  }

  if (flags.batch && publishes) {
    throw new ReviewError(
      'usage',
      '--batch may take a day, so it cannot publish a review; drop it, or pass --no-publish',
    );
  }
  const found = byPlugin ?? (await findForge({ url, platform, needsToken: publishes }, runtime));
  const request = { ...found, plugins, checkoutPath: path, named, publishes, previous, full: flags.full ?? false };
  return openPullRequestSubject(request, runtime);
}
