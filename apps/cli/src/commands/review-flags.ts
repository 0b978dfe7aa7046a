import type { ForgeType } from '@pragent/adapters';
import type { OperatorFlags } from '@pragent/application';
import { FAIL_ON, TIERS, type FailOn } from '@pragent/domain';
import { Option } from 'commander';
import {
  batchOption,
  helpGroup,
  harnessOption,
  limitOptions,
  maxTokensOption,
  orgPolicyOption,
  platformOption,
  repeatable,
  repoPathOption,
  runsDirOption,
} from './options';

const FORMATS = ['text', 'markdown', 'json', 'sarif'] as const;
export type Format = (typeof FORMATS)[number];

export interface ReviewFlags extends OperatorFlags {
  readonly pr?: string;
  readonly platform?: ForgeType;
  readonly publish: boolean;
  readonly full?: boolean;
  readonly previousReview?: boolean;
  readonly base?: string;
  readonly baseBranch?: string;
  readonly head?: string;
  readonly uncommitted?: boolean;
  readonly repoPath?: string;
  readonly skill?: readonly string[];
  readonly skillsDir?: readonly string[];
  readonly format?: Format;
  readonly failOn: FailOn;
  readonly maxTokens?: string;
  readonly dryRun?: boolean;
  readonly test?: boolean;
}

export const reviewOptions = (): Option[] => [
  ...helpGroup(
    'The change:',
    new Option('--base <rev>', "where it starts (default: the remote's default branch, else main, else master)"),
    new Option('--base-branch <name>', 'as --base, but ignored for a pull request').conflicts('base'),
    new Option('--head <rev>', 'where it ends (default: HEAD)'),
    new Option('--uncommitted', 'review the work tree, against HEAD unless --base is given'),
    repoPathOption(),
    new Option('--local', 'review from git and only print, even in CI'),
  ),
  ...helpGroup(
    'A pull request:',
    new Option('--pr <url>', 'review this one, from anywhere').conflicts(['local', 'base', 'head', 'uncommitted']),
    platformOption(),
    new Option('--no-publish', 'only print the review'),
    new Option('--full', 'review every file again; earlier blockers still stand'),
    new Option('--previous-review', 'build on the last review (the default)'),
    new Option('--no-previous-review', 'forget the last review, and its blockers'),
  ),
  ...helpGroup(
    'The review:',
    repeatable(
      '--skill <name|path>',
      'run this skill whatever the tier: a preset, a file, or a folder with a SKILL.md',
    ),
    repeatable('--skills-dir <dir>', 'a folder of skills'),
    new Option('--tier <tier>', 'how much review, in place of the rules that choose').choices(TIERS),
    new Option('--model <name>', 'the model, for every tier and skill'),
    harnessOption(),
    orgPolicyOption(),
    batchOption(),
    new Option('--dry-run', 'print the plan and its estimated cost; calls no model'),
    new Option('--test', 'check that the model answers; reviews nothing').conflicts('dryRun'),
  ),
  ...helpGroup('Limits:', ...limitOptions(), maxTokensOption()),
  ...helpGroup(
    'The output:',
    new Option('--format <format>', 'text on a terminal, else markdown').choices(FORMATS),
    new Option('--fail-on <what>', 'when to exit 1; failure includes blocking').choices(FAIL_ON).default('never'),
    runsDirOption(),
  ),
];

export const REVIEW_EXAMPLES = `
Examples:
  pragent                                    this branch, against the default branch
  pragent --uncommitted                      work that is not committed yet
  pragent --base v1.2.0 --head v1.3.0        a range
  pragent --skill code-review --skill ./api.md
  pragent --pr https://github.com/acme/shop/pull/7 --no-publish
  pragent --dry-run                          what would run, and what it would cost
  pragent --format sarif --fail-on blocking > review.sarif

Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or PRAGENT_BASE_URL and PRAGENT_MODEL for any compatible endpoint.
Without a model only the built-in rules run: secrets, conflict markers and hidden characters.

Exit codes: 0 done, 1 --fail-on was met, 2 usage or config, 3 no review was possible, 4 publishing failed.`;
