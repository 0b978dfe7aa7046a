import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { findHistories, readHistories, RECORDS_FILE, runsFolder, statsPage } from '@pragent/adapters';
import { GROUPINGS, messageOf, readSince, usageError, type Grouping } from '@pragent/domain';
import { Option } from 'commander';
import { some } from '../terminal/screen';
import { statsReport } from '../terminal/stats-report';
import { json, OutputError, type Invocation, type Register } from './invocation';
import { reportFormatOption, runsDirOption } from './options';

interface StatsFlags {
  readonly since?: string;
  readonly by: Grouping;
  readonly format: 'text' | 'json';
  /** `true` without a file. */
  readonly html?: string | true;
  readonly runsDir?: string;
}

export const registerStats: Register = (program, invocation) => {
  program
    .command('stats')
    .description('Sum up run histories: cost, latency, tiers, failures and false positives')
    .argument('[path...]', `history files, or folders to search for ${RECORDS_FILE} (default: the run history)`)
    .option('--since <date|age>', 'such as 2026-03-01 or 30d')
    .addOption(new Option('--by <group>', 'what each row sums up').choices(GROUPINGS).default('repo'))
    .addOption(reportFormatOption())
    .option('--html [file]', 'write a page with charts to this .html file, or else to stdout')
    .addOption(runsDirOption())
    .action((paths: string[], flags: StatsFlags) => statsCommand(paths, flags, invocation));
};

async function statsCommand(paths: readonly string[], flags: StatsFlags, invocation: Invocation): Promise<void> {
  const { screen, signal, redactor, log, print } = invocation;
  const { by, format, html } = flags;
  checkPageTarget(flags);
  const since = flags.since === undefined ? undefined : readSince(flags.since, Date.now());

  const reading = await readHistories(await filesToRead(paths, flags, invocation), { by, since }, signal);
  reading.warnings.forEach(log.warn);
  const report = redactor.deep(reading.report);

  if (html === true) return print(await statsPage(report));
  await print(format === 'json' ? json(report) : statsReport(report, screen));
  if (html === undefined) return;
  await writeFile(html, await statsPage(report)).catch((cause: unknown) => {
    throw new OutputError(`cannot write the page: ${messageOf(cause)}`, { cause });
  });
  log.info(`Wrote ${html}.`);
}

function checkPageTarget({ html, format }: StatsFlags): void {
  if (html === true && format === 'json') {
    throw usageError('--html and --format json would share stdout; name a file, as in --html stats.html');
  }
  // `stats --html runs.jsonl` must not write over the history that it was meant to read.
  if (typeof html === 'string' && !/\.html?$/i.test(html)) {
    throw usageError(`--html takes the .html file to write, not ${html}; put histories before it`);
  }
}

async function filesToRead(paths: readonly string[], { runsDir }: StatsFlags, { env, log }: Invocation) {
  const named = runsDir ? [...paths, runsDir] : paths;
  if (named.length > 0) {
    const files = await findHistories(named);
    if (files.length > 0) return files;
    throw usageError(`found no ${RECORDS_FILE} in ${some(named, 3)}; unpack any archives there first`);
  }
  // Before the first review there is no folder, which is not a mistake.
  const folder = runsFolder(undefined, env);
  const files = existsSync(folder) ? await findHistories([folder]) : [];
  if (files.length === 0) log.info(`No review is recorded in ${folder} yet.`);
  return files;
}
