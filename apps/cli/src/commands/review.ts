import {
  chooseSource,
  dryRun,
  runReview,
  type ChangeSource,
  type Publication,
  type Runtime,
} from '@pragent/application';
import {
  fails,
  readSetting,
  ReviewError,
  toResult,
  toSarif,
  trueOrFalse,
  type DryRun,
  type RenderedComment,
  type Review,
} from '@pragent/domain';
import type { Command } from 'commander';
import { dryRunReport } from '../terminal/dry-run-report';
import type { TerminalLog } from '../terminal/log';
import { showProgress } from '../terminal/progress';
import { reviewReport } from '../terminal/review-report';
import { screenOf } from '../terminal/screen';
import { EXIT, interruptedExit, runtimeOf, type CliProcess, type Invocation, type Register } from './invocation';
import { warnOfMaxTokens } from './options';
import { REVIEW_EXAMPLES, reviewOptions, type Format, type ReviewFlags } from './review-flags';
import { modelTestCommand } from './test-model';

export const registerReview: Register = (program, invocation, exit) => {
  const { name, helpNote = '' } = invocation.executable;
  const examples = REVIEW_EXAMPLES + helpNote;
  const review = program
    .command('review', { isDefault: true })
    .description('Review a branch, or in CI the pull request (the default command)')
    .addHelpText('after', examples)
    .allowExcessArguments()
    .action(async (flags: ReviewFlags, { args: [stray] }: Command) => {
      if (stray !== undefined) {
        const fix = `name revisions with --base and --head, or see ${name} --help`;
        throw new ReviewError('usage', `${JSON.stringify(stray)} is neither a command nor a flag; ${fix}`);
      }
      const code = await reviewCommand(flags, invocation);
      exit(interruptedExit(invocation.signal) ?? code);
    });
  for (const option of reviewOptions()) review.addOption(option);
  program.addHelpText('after', () => `\n${review.helpInformation()}${examples}`);
};

async function reviewCommand(flags: ReviewFlags, invocation: Invocation): Promise<number> {
  const { log, print } = invocation;
  const progress = showProgress(log);
  const runtime = runtimeOf(flags, invocation, progress.observe);
  const format = chooseFormat(flags, invocation);
  warnOfMaxTokens(flags, invocation);
  if (flags.test) return modelTestCommand(flags, runtime, invocation);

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

async function sourceOf(flags: ReviewFlags, runtime: Runtime, { executable, env }: Invocation): Promise<ChangeSource> {
  const { uncommitted = false, previousReview } = flags;
  if (!runtime.operator.harness && executable.withoutModel) throw new ReviewError('usage', executable.withoutModel);
  const source = await chooseSource(
    {
      path: flags.repoPath ?? '.',
      named: { skills: flags.skill ?? [], folders: flags.skillsDir ?? [] },
      local: [flags.local, flags.base, flags.head, flags.uncommitted].some((flag) => flag !== undefined),
      base: flags.base ?? flags.baseBranch ?? (uncommitted ? undefined : executable.defaultBase),
      head: flags.head,
      uncommitted,
      url: flags.pr,
      platform: flags.platform,
      publishes: flags.publish && !flags.dryRun,
      previous:
        previousReview ?? readSetting('previous-review', undefined, env, trueOrFalse) ?? executable.previousReview,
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

function chooseFormat({ format, dryRun }: ReviewFlags, { stdout }: CliProcess): Format {
  if (dryRun && format === 'sarif') {
    throw new ReviewError('usage', 'a dry run has no findings for SARIF; use --format text or json');
  }
  return format ?? (stdout.isTTY ? 'text' : 'markdown');
}

const json = (value: unknown) => JSON.stringify(value, undefined, 2);

function formatReview(
  review: Review,
  format: Format,
  comment: () => RenderedComment,
  { stdout, env }: CliProcess,
): string {
  if (format === 'text') return reviewReport(review, screenOf(stdout, env));
  if (format === 'sarif') return json(toSarif(review));
  return format === 'markdown' ? comment().markdown : json(toResult(review, comment()));
}

function formatDryRun(plan: DryRun, format: Format, { stdout, env }: CliProcess): string {
  if (format !== 'json') return dryRunReport(plan, screenOf(stdout, env));
  return json({ schema_version: 1, status: 'dry_run', ...(snakeCased(plan) as object) });
}

function snakeCased(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(snakeCased);
  if (typeof value !== 'object' || value === null) return value;
  const snake = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [snake(key), snakeCased(field)]));
}
