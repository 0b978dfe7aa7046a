import {
  oneLine,
  plural,
  type ComparedFinding,
  type FindingCounts,
  type Replayed,
  type ReplaySide,
  type ReplaySummary,
} from '@pragent/domain';
import { money, placeOf, spaced, subjectOf, type Screen, type Style } from './screen';

export const replayReport = (summary: ReplaySummary, screen: Screen): string =>
  spaced([...summary.replays.map((replay) => replayLines(replay, screen)), totalLines(summary, screen)]).join('\n');

const sideOf = ({ models, verdict, cost_usd: cost }: ReplaySide) =>
  `${models.join(', ') || 'no model'}, ${verdict}, ${money(cost)}`;

function replayLines(replay: Replayed, { paint, paragraph }: Screen): string[] {
  const lines = (style: Style, text: string) => paragraph(text, '  ').map((line) => paint(style, line));
  const heading = paragraph(`${replay.run_id}  ${subjectOf(replay)} at ${replay.head.slice(0, 7)}`);
  const title = heading.map((line) => paint('bold', line));
  if ('error' in replay) return [...title, ...lines('red', `Not replayed: ${replay.error}`)];

  const finding = (mark: string, { file, line, title, severity, skill, people }: ComparedFinding, was = severity) => {
    const facts = [was === severity ? severity : `${severity}, was ${was}`, skill, people && `people ${people} it`];
    return `${mark} ${placeOf({ file, line })} ${oneLine(title)} (${facts.filter(Boolean).join('; ')})`;
  };
  return [
    ...title,
    ...paragraph(`Before: ${sideOf(replay.before)}\nNow:    ${sideOf(replay.after)}`, '  '),
    ...replay.failures.flatMap((failure) => lines('red', `Left out of the total, since ${failure}`)),
    ...replay.gained.flatMap((each) => lines('green', finding('+ gained ', each))),
    ...replay.lost.flatMap((each) => lines('red', finding('- lost   ', each))),
    ...replay.kept.flatMap((each) => lines('dim', finding('= kept   ', each, each.severity_before))),
    ...replay.unknown.flatMap((each) => lines('yellow', finding('? unknown', each))),
  ];
}

function totalLines({ total, replays }: ReplaySummary, { paint, paragraph }: Screen): string[] {
  if (total.compared === 0) return ['No replay finished.'];
  const { cost_before_usd: before, cost_after_usd: after } = total;
  const change =
    before && after !== null ? ` (${after < before ? '' : '+'}${Math.round((after / before - 1) * 100)}%)` : '';
  const counts = (name: string, { findings, accepted, rejected }: FindingCounts) =>
    `${name} ${findings}${accepted + rejected > 0 ? `, of which people accepted ${accepted} and rejected ${rejected}` : ''}`;
  const facts = [counts('Gained', total.gained), counts('Lost', total.lost), counts('Kept', total.kept)];
  const part = total.compared < replays.length ? `${total.compared} out of ` : '';
  return [
    paint('bold', `Total of ${part}${plural(replays.length, 'run')}`),
    ...paragraph([...facts, `From ${money(before)} to ${money(after)}${change}`].join('\n'), '  '),
  ];
}
