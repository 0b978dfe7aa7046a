import { FORGE_TYPES } from '@pragent/adapters';
import { readVariable } from '@pragent/domain';
import { Option, type CommanderError } from 'commander';
import type { Invocation } from './invocation';

export const repeatable = (flags: string, description: string): Option =>
  new Option(flags, `${description}; may be repeated`).argParser((value, earlier: string[] | undefined) => [
    ...(earlier ?? []),
    value,
  ]);

export const runsDirOption = (): Option =>
  new Option('--runs-dir <dir>', "the run history (default: pragent in the user's state folder)");

export const batchOption = (): Option =>
  new Option('--batch', "use Anthropic's Message Batches: half the price, and up to a day's wait");

export const reportFormatOption = (): Option =>
  new Option('--format <format>', 'the output').choices(['text', 'json']).default('text');

export const limitOptions = (): Option[] => [
  new Option('--max-cost <usd|none>', 'the most that a review may spend (default: 5)'),
  new Option('--timeout <duration>', 'for a whole review, such as 90s (default: 10m)'),
  new Option('--concurrency <n>', 'runs in flight at once (default: 4)'),
  new Option('--max-turns <n>', 'model turns in one run (default: 20)'),
  new Option('--context-limit <tokens>', "the model's context window, when pragent does not know it"),
  new Option('--max-output-tokens <n>', 'for one response, until one is cut off (default: 16384)'),
  new Option('--effort <level>', 'how hard the model thinks: low, medium or high'),
];

export const harnessOption = (): Option =>
  new Option('--harness <pi|opencode>', 'opencode: use your own, with no sandbox or spend ceiling (default: pi)');

export const repoPathOption = (): Option =>
  new Option('--repo-path <dir>', 'the repository (default: the current folder)');

export const platformOption = (): Option =>
  new Option('--platform <forge>', 'when it cannot be detected').choices(FORGE_TYPES);

export const orgPolicyOption = (): Option => new Option('--org-policy <file>', "the organisation's defaults and locks");

export const helpGroup = (heading: string, ...options: Option[]) => options.map((option) => option.helpGroup(heading));

export const problemOf = ({ message }: CommanderError): string => message.replace(/^error: |\.$/g, '');

/** The Go tool's flag is accepted, so that its pipelines go on working. */
export const maxTokensOption = (): Option => new Option('--max-tokens <n>').hideHelp();

export function warnOfMaxTokens({ maxTokens }: { readonly maxTokens?: string }, { env, log }: Invocation): void {
  if (maxTokens === undefined && !readVariable(env, 'MAX_TOKENS')) return;
  log.warn("--max-tokens and its variable are ignored. To give the model's window, use --context-limit.");
}
