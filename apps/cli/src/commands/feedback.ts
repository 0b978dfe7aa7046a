import type { ForgeType } from '@pragent/adapters';
import { collectFeedbackAt, type OperatorFlags } from '@pragent/application';
import { oneLine, plural, readVariable, visible, type OutcomeRecord } from '@pragent/domain';
import { EXIT, json, runtimeOf, type Invocation, type Register } from './invocation';
import { orgPolicyOption, platformOption, reportFormatOption, runsDirOption } from './options';

interface FeedbackFlags extends OperatorFlags {
  readonly pr: string;
  readonly platform?: ForgeType;
  readonly format: 'text' | 'json';
}

export const registerFeedback: Register = (program, invocation, exit) => {
  program
    .command('feedback')
    .description("Record what people did about a pull request's findings; calls no model and posts nothing")
    .requiredOption('--pr <url>', 'the pull request, open or closed')
    .addOption(platformOption())
    .addOption(orgPolicyOption())
    .addOption(runsDirOption())
    .addOption(reportFormatOption())
    .action(async (flags: FeedbackFlags) => exit(await feedback(flags, invocation)));
};

async function feedback(flags: FeedbackFlags, invocation: Invocation): Promise<number> {
  const { env, log, print } = invocation;
  // The model's key is wanted only in place of a state key.
  const withoutModel = readVariable(env, 'STATE_KEY') !== undefined;
  const failures: string[] = [];
  const runtime = runtimeOf({ ...flags, withoutModel }, invocation, (event) => {
    if (event.type === 'warning') failures.push(event.message);
  });

  const collected = await collectFeedbackAt({ url: flags.pr, platform: flags.platform }, runtime);
  if (!collected) log.warn("The token's account has posted no review here. Use the token that the reviews use.");

  const outcomes = collected ?? [];
  await print(flags.format === 'json' ? json({ schema_version: 1, outcomes }) : report(outcomes));
  // Recording is all that this command is for.
  for (const failure of failures) log.error(failure);
  return failures.length > 0 ? EXIT.notDelivered : EXIT.done;
}

function report(outcomes: readonly OutcomeRecord[]): string {
  const lines = outcomes.map(({ fingerprint, outcome, skill, severity, by }) => {
    const about = oneLine(visible(`${skill}, ${severity}${by === null ? '' : `, by ${by}`}`));
    return `${fingerprint}  ${outcome.replace('_', ' ').padEnd(11)}  ${about}`;
  });
  return [...lines, `${plural(outcomes.length, 'outcome')} collected.`].join('\n');
}
