import { count, finishedRuns, plural, STATS_WORDS as words, type Figures, type StatsReport } from '@pragent/domain';
import { spaced, type Screen } from './screen';

export function statsReport(report: StatsReport, screen: Screen): string {
  const { total, groups } = report;
  const title = total.runs > 0 ? `${plural(total.runs, 'run')}, ${words.period(report)}` : words.period(report);
  return spaced([
    [screen.paint('bold', title)],
    groups.length > 0 ? groupTable(report, screen) : [],
    finishedRuns(total) > 0 ? mixes(total).flatMap((text) => screen.paragraph(text)) : [],
    groups.length > 0 ? feedbackLines(report, screen) : [],
    screen.paragraph(words.notes(report).join(' ')).map((line) => screen.paint('dim', line)),
  ]).join('\n');
}

/** A name this long gets a line of its own, so that it neither is cut nor pushes every row off the screen. */
const LONG_NAME = 40;

function groupTable({ by, groups, total }: StatsReport, { paint }: Screen): string[] {
  const row = (name: string, figures: Figures) => ({ name, cells: words.columns.map(([, cell]) => cell(figures)) });
  const rows = [
    { name: words.groupHeading(by), cells: words.columns.map(([heading]) => heading) },
    ...groups.map((group) => row(words.name(group.name), group)),
    row('Total', total),
  ];
  const widest = (texts: readonly string[]) => texts.reduce((width, text) => Math.max(width, text.length), 0);
  const nameWidth = widest(rows.map(({ name }) => name).filter((name) => name.length < LONG_NAME));
  const widths = words.columns.map((_, column) => widest(rows.map(({ cells }) => cells[column] ?? '')));

  return rows.map(({ name, cells }, index) => {
    const start = name.length < LONG_NAME ? name.padEnd(nameWidth) : `${name}\n${' '.repeat(nameWidth)}`;
    const line = [start, ...cells.map((cell, column) => cell.padStart(widths[column] ?? 0))].join('  ');
    return index === 0 || index === rows.length - 1 ? paint('bold', line) : line;
  });
}

function mixes(total: Figures): string[] {
  const all = finishedRuns(total);
  const listed = (counts: Readonly<Record<string, number>>, nameOf: (name: string) => string) =>
    Object.entries(counts)
      .flatMap(([name, runs]) => (runs > 0 ? [`${nameOf(name)} ${count(runs)} (${words.percent(runs / all)})`] : []))
      .join(', ');
  return [`Tiers: ${listed(total.tiers, words.tier)}`, `Failures: ${listed(total.failures, words.name) || 'none'}`];
}

function feedbackLines({ skills }: StatsReport, { paint, paragraph }: Screen): string[] {
  if (skills.length === 0) return paragraph(words.noFeedback);
  return [
    paint('bold', 'False positives by skill'),
    ...skills.flatMap((skill) => {
      const rate = `${words.percent(skill.false_positive_rate)} (${words.rejectedOf(skill)} rejected)`;
      const asksForAction = skill.advice.kind === 'raise' || skill.advice.kind === 'no_gate_helps';
      return [
        ...paragraph(`${words.name(skill.name)}: ${rate}`, '  '),
        ...paragraph(words.advice(skill.advice), '    ').map((line) => paint(asksForAction ? 'yellow' : 'dim', line)),
      ];
    }),
  ];
}
