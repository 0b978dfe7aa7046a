import {
  chooseSource,
  dryRun,
  runReview,
  type ChangeSource,
  type Publication,
  type Runtime,
} from '@pragent/application';
import { fails, readSetting, readVariable, ReviewError, trueOrFalse } from '@pragent/domain';
import { EXIT } from '../exit-codes';
import { runtimeOf, type Invocation } from '../invocation';
import type { TerminalLog } from '../terminal/log';
import { showProgress } from '../terminal/progress';
import type { ReviewFlags } from './flags';
import { chooseFormat, formatDryRun, formatReview } from './formats';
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

  const source = await sourceOf(flags, runtime, invocation);
  if (flags.dryRun) {
    await print(formatDryRun(await dryRun(source, runtime), format, invocation));
    return EXIT.done;
  }
  const { review, publication } = await runReview(source, runtime, async (outcome) => {
    progress.stop();
    logPublication(outcome.publication, log);
    await print(formatReview(outcome.review, format, outcome.comment, invocation));
    if (outcome.whyEmpty) log.info(outcome.whyEmpty);
  }).finally(progress.stop);

  if (publication.kind !== 'failed') return fails(review, flags.failOn) ? EXIT.failOn : EXIT.done;
  if (publication.error) throw publication.error;
  return EXIT.notDelivered;
}

async function sourceOf(flags: ReviewFlags, runtime: Runtime, { persona, env }: Invocation): Promise<ChangeSource> {
  const { uncommitted = false, previousReview } = flags;
  if (!runtime.operator.harness && persona.withoutModel) throw new ReviewError('usage', persona.withoutModel);
  const source = await chooseSource(
    {
      path: flags.repoPath ?? '.',
      named: { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] },
      local: [flags.local, flags.base, flags.head, flags.uncommitted].some((flag) => flag !== undefined),
      base: flags.base ?? flags.baseBranch ?? (uncommitted ? undefined : persona.defaultBase),
      head: flags.head,
      uncommitted,
      url: flags.pr,
      platform: flags.platform,
      publishes: flags.publish && !flags.dryRun,
      previous: previousReview ?? readSetting('previous-review', undefined, env, trueOrFalse) ?? persona.previousReview,
      full: flags.full ?? false,
    },
    runtime,
  );
  if (source.kind === 'local' && previousReview) {
    throw new ReviewError('usage', '--previous-review needs a pull request; drop it, or pass --pr');
  }
  return source;
}

function logPublication(publication: Publication, log: TerminalLog): void {
  if (publication.kind === 'published') log.info(`Published at ${publication.url}`);
  if (publication.kind === 'superseded') log.info('The pull request has moved on, so this review was not published.');
  if (publication.kind === 'failed' && !publication.error) {
    log.error(`the review could not be published, so it is only printed. ${publication.reason}`);
  }
}
