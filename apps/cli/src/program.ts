import { messageOf, oneLine, ReviewError } from '@pragent/domain';
import { Command, CommanderError } from 'commander';
import { EXIT } from './exit-codes';
import { createInvocation, OutputError, type Host } from './invocation';
import { REVIEW_EXAMPLES, reviewOptions, type ReviewFlags } from './review/flags';
import { runReview } from './review/run-review';
import { version } from './version';

/** Runs one command line, and gives its exit code. */
export async function run(args: readonly string[], host: Host): Promise<number> {
  const invocation = createInvocation(host);
  let exitCode: number = EXIT.done;

  const program = new Command('pragent')
    .description('Reviews a change with a read-only model agent, and says what it checked, found and left out.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });

  const review = program
    .command('review', { isDefault: true })
    .description('Review a branch, a range or uncommitted work (the default command)')
    .addHelpText('after', REVIEW_EXAMPLES)
    .allowExcessArguments()
    .action(async (flags: ReviewFlags, { args: [stray] }: Command) => {
      if (stray !== undefined) {
        const fix = 'name revisions with --base and --head, or see pragent --help';
        throw new ReviewError('usage', `${JSON.stringify(stray)} is neither a command nor a flag; ${fix}`);
      }
      exitCode = await runReview(flags, invocation);
    });
  for (const option of reviewOptions()) review.addOption(option);
  program.addHelpText('after', () => `\n${review.helpInformation()}${REVIEW_EXAMPLES}`);

  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    const [code, message] = explain(error);
    invocation.log.error(host.signal.aborted ? 'cancelled' : oneLine(message));
    return code;
  }
}

function explain(error: unknown): [exitCode: number, message: string] {
  if (error instanceof CommanderError) {
    return [EXIT.usage, `${error.message.replace(/^error: |\.$/g, '')}; see pragent --help`];
  }
  if (error instanceof ReviewError) {
    return [error.code === 'usage' || error.code === 'skills_invalid' ? EXIT.usage : EXIT.noReview, error.message];
  }
  if (error instanceof OutputError) return [EXIT.notDelivered, error.message];
  return [EXIT.noReview, `internal error, please report it: ${messageOf(error)}`];
}
