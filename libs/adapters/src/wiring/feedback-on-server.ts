import { createRedactor, messageOf } from '@pragent/domain';
import { collectFeedback, targetAlone } from './collect-feedback';
import { writeRecords } from './record';
import { isPermanent, type Workshop } from './review-attempt';
import { cacheKeyOf, type Collected, type ReviewTarget } from './review-order';
import type { Runtime } from './runtime';

interface FeedbackOrder {
  readonly target: ReviewTarget;
  readonly signal: AbortSignal;
  readonly warn: (message: string) => void;
}

export async function collectOnServer({ target, signal, warn }: FeedbackOrder, workshop: Workshop): Promise<Collected> {
  const { operator, env, version, history, secrets, cache, storage, plugins } = workshop;
  const redactor = createRedactor(secrets);
  const observe: Runtime['observe'] = (event) => {
    if (event.type === 'warning') warn(redactor.text(event.message));
  };
  const runtime = { operator, env, version, history, redactor, signal, observe };

  try {
    const forge = await workshop.connect(target, signal, redactor.add);
    const pullRequest = await forge.readPullRequest();
    const key = cacheKeyOf(target);
    const objects = await cache.lease({ ...targetAlone(pullRequest), key, remote: forge.remote, signal });
    const origin = { repo: target.repo, pr: target.number };
    const request = { forge, origin, pullRequest, checkoutPath: objects.path, storage };
    const outcomes = (await collectFeedback(request, runtime).finally(() => objects.release())) ?? [];
    if (outcomes.length > 0) await writeRecords(outcomes, plugins.sinks, runtime);
    return { kind: 'collected', outcomes: outcomes.length };
  } catch (error) {
    return { kind: isPermanent(error) ? 'failed' : 'retry', reason: redactor.text(messageOf(error)) };
  }
}
