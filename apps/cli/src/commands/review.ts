import { ReviewError } from '@pragent/domain';
import type { Command } from 'commander';
import { interruptedExit } from '../exit-codes';
import { REVIEW_EXAMPLES, reviewOptions, type ReviewFlags } from '../review/flags';
import { reviewCommand } from '../review/review-command';
import type { Register } from './register';

export const registerReview: Register = (program, invocation, exit) => {
  const { name, helpNote = '' } = invocation.persona;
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
