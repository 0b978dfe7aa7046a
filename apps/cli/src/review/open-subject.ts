import {
  connectForge,
  detectCi,
  forgeToken,
  locatePullRequest,
  openLocalSubject,
  openPullRequestSubject,
  tokenVariable,
  type Runtime,
  type Subject,
} from '@pragent/adapters';
import { HOW_TO_SET_A_MODEL, readSetting, ReviewError, trueOrFalse } from '@pragent/domain';
import type { Invocation } from '../invocation';
import type { ReviewFlags } from './flags';

/** In CI or with `--pr`, the pull request; otherwise a change in the repository at hand. */
export async function openSubject(flags: ReviewFlags, runtime: Runtime, { persona }: Invocation): Promise<Subject> {
  const { env, operator, signal } = runtime;
  const named = { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] };
  const path = flags.repoPath ?? '.';
  const ci = detectCi(env);
  const asksForLocal = [flags.local, flags.base, flags.head, flags.uncommitted].some((flag) => flag !== undefined);
  const isLocal = flags.pr === undefined && (asksForLocal || !(ci ?? flags.platform));

  // In a pipeline, a secret that was never defined must not quietly turn the review off.
  if (!operator.connection && named.skills.length + named.folders.length === 0 && (ci ?? (!isLocal && flags.publish))) {
    const where = ci ? ' in this CI job' : '';
    throw new ReviewError('usage', `no model is configured${where}; ${HOW_TO_SET_A_MODEL}, or pass --skill rules`);
  }
  if (isLocal) {
    if (flags.previousReview)
      throw new ReviewError('usage', '--previous-review needs a pull request; drop it, or pass --pr');
    const uncommitted = flags.uncommitted ?? false;
    const base = flags.base ?? flags.baseBranch ?? (uncommitted ? undefined : persona.defaultBase);
    return openLocalSubject({ path, named, base, head: flags.head, uncommitted }, runtime);
  }

  const previous =
    flags.previousReview ?? readSetting('previous-review', undefined, env, trueOrFalse) ?? persona.previousReview;
  const address = await locatePullRequest({ url: flags.pr, platform: flags.platform, env });
  const token = forgeToken(address, env)?.value;
  if (token === undefined && flags.publish && !flags.dryRun) {
    const fix = `set ${tokenVariable(address.type)}, or pass --no-publish`;
    throw new ReviewError('usage', `there is no token for ${address.webUrl}; ${fix}`);
  }
  const repository = await connectForge({ ...address, token, retryDelayMs: operator.retryDelayMs, signal });
  const forge = repository.pullRequest(address.number);
  return openPullRequestSubject({ forge, checkoutPath: path, named, previous, full: flags.full ?? false }, runtime);
}
