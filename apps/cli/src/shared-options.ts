import { Option } from 'commander';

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
  new Option('--format <format>', 'of the output').choices(['text', 'json']).default('text');

export const limitOptions = (): Option[] => [
  new Option('--max-cost <usd|none>', 'the most that a review may spend (default: 5)'),
  new Option('--timeout <duration>', 'for a whole review, such as 90s (default: 10m)'),
  new Option('--concurrency <n>', 'runs in flight at once (default: 4)'),
  new Option('--max-turns <n>', 'model turns in one run (default: 20)'),
  new Option('--context-limit <tokens>', "the model's context window, when pragent does not know it"),
];
