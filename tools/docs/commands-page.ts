import { code, page, table } from './tables';

/** What the built program prints for `--help`, alone or after a command. */
export type HelpOf = (...command: string[]) => string;

type Entry = readonly [term: string, meaning: string];

/** Help's lists, by heading. A wrapped meaning is joined again. */
function listsOf(help: string): Map<string, Entry[]> {
  const lists = help.replace(/\n {3,}/g, ' ').matchAll(/^(\S.*):\n((?: {2}.*\n)+)/gm);
  const entriesOf = (lines: string) => [...lines.matchAll(/^ {2}(\S.*?) {2,}(.*)/gm)];
  return new Map(
    [...lists].map(([, heading, lines]) => [heading, entriesOf(lines).map(([, term, meaning]) => [term, meaning])]),
  );
}

const groupsOf = (help: string) =>
  [...listsOf(help)]
    .filter(([heading]) => heading !== 'Examples')
    .map(([heading, entries]) => ({ heading, flags: entries.filter(([term]) => !term.includes('--help')) }));

const flagsOf = (help: string) => groupsOf(help).flatMap(({ flags }) => flags);

const sentence = (text: string) =>
  text
    .replace(/\(choices: ([^)]*?)(?:, (default: [^)]*))?\)/, (_, choices, fallback) =>
      fallback ? `(${choices}; ${fallback})` : `(${choices})`,
    )
    .replace(/"([^"]*)"|(--[\w-]+)/g, (_, value, flag) => code(value ?? flag))
    .replace(/^(?!opencode)./, (letter) => letter.toUpperCase());

/** A flag that means what it does for `review` is only named. */
function section(name: string, purpose: string, help: string, known: readonly Entry[]): string {
  const isKnown = (flag: Entry) => known.some((other) => String(other) === String(flag));
  const own = groupsOf(help).flatMap(({ heading, flags }) => {
    const rows = flags.filter((flag) => !isKnown(flag)).map(([term, meaning]) => [code(term), sentence(meaning)]);
    return rows.length === 0 || ['Arguments', 'Options'].includes(heading) ? rows : [[`**${heading}**`, ''], ...rows];
  });
  const shared = flagsOf(help)
    .filter(isKnown)
    .map(([term]) => code(term.split(' ')[0]));
  return [
    `## ${name}`,
    `${purpose}.`,
    table(['Flag or argument', 'Meaning'], own),
    shared.length > 0 ? `As for [review](#review): ${shared.join(', ')}.` : '',
  ].join('\n\n');
}

export function commandsPage(helpOf: HelpOf): string {
  const commands = listsOf(helpOf())
    .get('Commands')
    .map(([usage, purpose]) => ({ name: usage.split(' ')[0], purpose }))
    .filter(({ name }) => name !== 'help')
    .map((command) => ({ ...command, help: helpOf(command.name) }));
  const reviewFlags = flagsOf(commands.find(({ name }) => name === 'review').help);

  return page(
    'Commands and flags',
    'Output goes to stdout, and progress and warnings to stderr. Many flags have [a variable](variables.md). A ' +
      'duration needs a unit, and `--timeout` is at most `24h`. In a clone, `npm start --silent --` stands for `pragent`.',
    ...commands.map(({ name, purpose, help }) => section(name, purpose, help, name === 'review' ? [] : reviewFlags)),
    '## Exit codes',
    table(
      ['Code', 'Meaning'],
      [
        ['0', 'The command ended. A review may have found blockers, or failed, unless `--fail-on` says otherwise'],
        ['1', '`--fail-on` was met, or `--min-f1` was not'],
        ['2', 'A wrong flag, variable, config or skill, or a token or pull request that the forge refuses'],
        [
          '3',
          'No review was possible: no repository or commit, a change over the limits, a forge that is down, a failed `--test`',
        ],
        ['4', 'The summary comment, the output or the feedback could not be written'],
        ['130, 143', 'Stopped by SIGINT or SIGTERM'],
      ],
    ),
    'Ctrl+C stops a review and prints what was finished, without publishing it. Pressing it again exits at once. ' +
      '`agent` has [its own exit codes](integration.md#exit-codes).',
  );
}
