import type { OperatorFlags } from '@pragent/application';
import { ReviewError } from '@pragent/domain';
import { Command, CommanderError, Option } from 'commander';

/** As they were typed. One with an empty value is absent, as a template leaves it for an input that it lacks. */
export interface AgentFlags extends OperatorFlags {
  readonly repoPath?: string;
  readonly base?: string;
  readonly head?: string;
  readonly skill?: readonly string[];
  readonly skillsDir?: readonly string[];
  readonly instructions?: string;
  readonly previous?: string;
  readonly carried?: string;
  readonly dismissals?: string;
  readonly changeDescription?: string;
  readonly scrubInstructions?: true | string;
  readonly maxCommentSize?: string;
  readonly maxTokens?: string;
  readonly result?: string;
  readonly resultUrl?: string;
}

/** A mistake leaves the other flags readable, so that it can still be delivered. */
export interface CommandLine {
  readonly flags: AgentFlags;
  readonly mistake?: ReviewError;
  /** Present when it was asked for. */
  readonly help?: string;
}

const REVIEW_ONLY = /^--(?:local|platform|previous-review|base-branch)(?==|$)/;

const repeatable = (flags: string, description: string) =>
  new Option(flags, `${description}; may be repeated`).argParser((value, earlier: string[] | undefined) =>
    [...(earlier ?? []), value].filter(Boolean),
  );

const options = (): Record<string, Option[]> => ({
  'The change:': [
    new Option('--repo-path <dir>', 'the top of a checkout whose HEAD is --head (required)'),
    new Option('--base <id>', 'the merge base, as a full commit id (required)'),
    new Option('--head <id>', 'the head, as a full commit id (required)'),
    new Option('--scrub-instructions [bool]', "hide AGENTS.md, CLAUDE.md and CONTEXT.md from the model's tools"),
  ],
  'Trusted inputs, all outside the checkout:': [
    repeatable('--skills-dir <dir>', 'a folder of skills (required without --skill)'),
    repeatable('--skill <name|path>', 'a preset, a file, or a folder with a SKILL.md'),
    new Option('--instructions <file>', "the project's instructions"),
    new Option('--org-policy <file>', "the organisation's defaults and locks"),
    new Option('--previous <file>', 'an earlier result, whose findings are shown to the model'),
    new Option('--carried <file>', 'JSON: for each skill, the files that an earlier review covers'),
    new Option('--dismissals <file>', 'JSON: for each skill, the findings that people rejected'),
    new Option('--change-description <file>', "the change's title and description"),
  ],
  'The model and its limits:': [
    new Option('--model <name>', 'the model, for every skill'),
    new Option('--max-cost <usd|none>', 'the most that the review may spend (default: 5)'),
    new Option('--timeout <duration>', 'for the whole review, such as 90s (default: 10m)'),
    new Option('--concurrency <n>', 'runs in flight at once (default: 4)'),
    new Option('--max-turns <n>', 'model turns in one run (default: 20)'),
    new Option('--context-limit <tokens>', "the model's context window, when pragent does not know it"),
    new Option('--harness <name>').hideHelp(),
    new Option('--max-tokens <n>').hideHelp(),
  ],
  'The result, to one target or both:': [
    new Option('--result <file|->', 'write it to this file, or to stdout'),
    new Option('--result-url <url>', 'POST it here, with PRAGENT_RESULT_TOKEN as the bearer token'),
    new Option('--max-comment-size <bytes>', 'the limit for its comment (default: 0, none)'),
    new Option('--runs-dir <dir>', 'keep a run history here (default: none)'),
  ],
});

const EXIT_CODES = 'Exit codes: 0 a result was delivered, 2 usage, 3 no review was possible, 4 a delivery failed.';

export function readCommandLine(args: readonly string[], name: string): CommandLine {
  const silence = () => undefined;
  const command = new Command(`${name} agent`)
    .description('Reviews two commits of a prepared checkout under trusted inputs, and delivers a JSON result.')
    .exitOverride()
    .configureOutput({ writeOut: silence, writeErr: silence });
  for (const [heading, group] of Object.entries(options())) {
    for (const option of group) command.addOption(option.helpGroup(heading));
  }
  const flags = (): AgentFlags => ({
    ...Object.fromEntries(Object.entries(command.opts()).filter(([, value]) => value !== '')),
    unattended: true,
  });

  try {
    command.parse(args, { from: 'user' });
    return { flags: flags() };
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { flags: flags(), help: `${command.helpInformation()}\n${EXIT_CODES}\n` };
    const [reviewOnly] = args.flatMap((arg) => REVIEW_ONLY.exec(arg) ?? []);
    const problem = reviewOnly
      ? `${reviewOnly} is a flag of ${name} review, and has no meaning here`
      : error.message.replace(/^error: |\.$/g, '');
    return { flags: flags(), mistake: new ReviewError('usage', `${problem}; see ${name} agent --help`) };
  }
}
