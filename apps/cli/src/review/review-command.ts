import { recorderOf, runDryRun, runReview, type Runtime, type Subject } from '@pragent/adapters';
import { fails, readVariable, type Review } from '@pragent/domain';
import { EXIT } from '../exit-codes';
import { runtimeOf, type Invocation } from '../invocation';
import { showProgress } from '../terminal/progress';
import type { ReviewFlags } from './flags';
import { chooseFormat, formatDryRun, formatReview } from './formats';
import { openSubject } from './open-subject';
import { testCommand } from './test-command';

export async function reviewCommand(flags: ReviewFlags, invocation: Invocation): Promise<number> {
  const { env, log, print } = invocation;
  const progress = showProgress(log);
  const runtime = runtimeOf(flags, invocation, progress.observe);
  const format = chooseFormat(flags, invocation);
  if (flags.maxTokens !== undefined || readVariable(env, 'MAX_TOKENS')) {
    log.warn("--max-tokens and its variable are ignored. To give the model's window, use --context-limit.");
  }
  if (flags.test) return testCommand(flags, runtime, invocation);

  const subject = await openSubject(flags, runtime, invocation);
  try {
    if (flags.dryRun) {
      await print(formatDryRun(await runDryRun(subject.job, runtime), format, invocation));
      return EXIT.done;
    }
    const recorder = recorderOf(subject, runtime);
    const review = await runReview(subject.job, recorder.runtime).finally(progress.stop);
    const printReview = () => print(formatReview(review, format, () => subject.comment(review), invocation));
    // The review is printed and recorded even if publishing throws, since it has been paid for.
    const isDelivered = await deliver(review, subject, flags, runtime, invocation)
      .finally(printReview)
      .finally(() => recorder.record(review));
    if (review.files.length === 0 && subject.explainEmpty) log.info(await subject.explainEmpty());
    if (!isDelivered) return EXIT.notDelivered;
    return fails(review, flags.failOn) ? EXIT.failOn : EXIT.done;
  } finally {
    await subject.close();
  }
}

async function deliver(
  review: Review,
  subject: Subject,
  flags: ReviewFlags,
  { signal }: Runtime,
  { log }: Invocation,
): Promise<boolean> {
  // A cancelled job has usually been replaced by one for a newer push.
  if (!subject.publish || !flags.publish || signal.aborted) return true;
  const delivery = await subject.publish(review);
  if (delivery.kind === 'published') log.info(`Published at ${delivery.url}`);
  if (delivery.kind === 'superseded') log.info('The pull request has moved on, so this review was not published.');
  if (delivery.kind === 'failed')
    log.error(`the review could not be published, so it is only printed. ${delivery.reason}`);
  return delivery.kind !== 'failed';
}
