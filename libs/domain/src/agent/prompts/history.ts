import { estimateTokens, pack } from '../../model/batch';
import type { Recalled } from '../../model/candidate';
import type { Rejection } from '../../model/history';
import { shorten, showPath } from '../../model/text';
import { fenceData, sections } from './prefix';

const TOKENS_PER_LIST = 3000;
const TEXT_LENGTH = 400;

function bounded(label: string, lines: readonly string[]): string {
  const [listed = []] = pack(lines, estimateTokens, TOKENS_PER_LIST);
  const unlisted = lines.length - listed.length;
  return sections(fenceData(label, listed.join('\n')), unlisted > 0 && `The list leaves out ${unlisted} more.`);
}

/** A list may be cut, so what matters most to a run goes first. */
const putFirst = <Item>(items: readonly Item[], matters: (item: Item) => boolean): Item[] =>
  items.toSorted((a, b) => Number(matters(b)) - Number(matters(a)));

type IsAtHand = (path: string) => boolean;

export const carriedSection = (paths: readonly string[]): string | false =>
  paths.length > 0 &&
  sections(
    '# Files that were reviewed before',
    `These changed files are as they were at the last review, so no run has their diff. If your diff breaks something in \
one of them, or depends on one in a way that does not hold, report that.`,
    bounded('carried-files', paths.map(showPath)),
  );

export const earlierSection = (earlier: readonly Recalled[]): string | false =>
  earlier.length > 0 &&
  sections(
    '# Findings of the last review',
    `The author has seen these, and may have fixed them since. Report one again only if the code still has the problem, \
and then give its fingerprint, category and severity unchanged. A null line means that the quoted code is no longer there. \
Look hardest at what was done about them, since fixes bring new defects.`,
    bounded(
      'earlier-findings',
      putFirst(earlier, ({ finding }) => finding.severity === 'blocking').map(
        ({ fingerprint, finding: { file, line, severity, category, title, explanation } }) =>
          JSON.stringify({
            fingerprint,
            file,
            line,
            severity,
            category,
            title,
            explanation: shorten(explanation, TEXT_LENGTH),
          }),
      ),
    ),
  );

const rejectionList = (rejections: readonly Rejection[], isAtHand: IsAtHand) =>
  bounded(
    'past-dismissals',
    putFirst(rejections, ({ file }) => isAtHand(file)).map(({ file, title, severity, reason }) =>
      JSON.stringify({ file, title: shorten(title, TEXT_LENGTH), severity, reason: shorten(reason, TEXT_LENGTH) }),
    ),
  );

export const rejectedSection = (rejections: readonly Rejection[], isAtHand: IsAtHand): string | false =>
  rejections.length > 0 &&
  sections(
    '# Findings that people dismissed',
    `Leave out a finding that makes the same mistake, when the reason given holds for the code in front of you too, and \
name it in left_out. A dismissed suggestion never excuses a blocking problem.`,
    rejectionList(rejections, isAtHand),
  );

export function rejectedClaimsSection(rejections: readonly Rejection[], claimedFile: string): string | false {
  const blockers = rejections.filter(({ severity }) => severity === 'blocking');
  return (
    blockers.length > 0 &&
    sections(
      '# Claims that people dismissed',
      'A reason given here refutes the claim only if you confirm that it holds for this code.',
      rejectionList(blockers, (path) => path === claimedFile),
    )
  );
}
