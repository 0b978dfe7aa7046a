import { findingFlags, findingPlace, oneLine, shorten, visible, type Finding, type Row } from '@pragent/domain';
import { spaced, type Screen } from './screen';

const INDENT = '  ';

export function findingReport({ skill, finding, duplicates }: Row, screen: Screen): string[] {
  const { paint, paragraph } = screen;
  const isBlocking = finding.severity === 'blocking';
  const colour = isBlocking ? 'red' : 'yellow';
  const facts = [
    finding.severity,
    ...(finding.verified ? ['verified'] : []),
    ...findingFlags(finding),
    [...new Set([skill, ...duplicates.map((duplicate) => duplicate.skill)])].join(', '),
  ];
  return spaced([
    [
      `${paint(colour, isBlocking ? '✖' : '●')} ${paint('bold', oneLine(visible(finding.title)))}`,
      `${INDENT}${paint('cyan', findingPlace(finding))} ${paint('dim', visible(`· ${facts.join(' · ')}`))}`,
    ],
    excerpt(finding, colour, screen),
    ...advice(finding, screen),
    ...duplicates.flatMap((other) => [
      paragraph(`${other.skill} adds: ${other.finding.title}`, INDENT).map((line) => paint('bold', line)),
      ...advice(other.finding, screen),
    ]),
  ]);
}

const advice = ({ explanation, suggestedFix, suggestion }: Finding, { paint, paragraph }: Screen): string[][] => [
  paragraph(explanation, INDENT),
  suggestedFix ? paragraph(`Fix: ${suggestedFix}`, INDENT) : [],
  suggestion ? suggestion.split('\n').map((line) => paint('green', `${INDENT}+ ${asCode(line)}`)) : [],
];

const asCode = (line: string) => visible(line).replaceAll('\t', '    ');

function excerpt({ excerpt, line, endLine }: Finding, colour: 'red' | 'yellow', { paint, width }: Screen): string[] {
  if (!excerpt || line === null) return [];
  const digits = String(excerpt.firstLine + excerpt.lines.length - 1).length;
  return excerpt.lines.map((text, index) => {
    const number = excerpt.firstLine + index;
    const gutter = `${String(number).padStart(digits)} │`;
    const code = shorten(` ${asCode(text)}`.trimEnd(), width - gutter.length - 2 * INDENT.length);
    const isQuoted = number >= line && number <= (endLine ?? line);
    return INDENT + (isQuoted ? paint(colour, `> ${gutter}`) + code : paint('dim', `  ${gutter}${code}`));
  });
}
