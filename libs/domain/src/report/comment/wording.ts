/** Plain text that every renderer shares. Whatever quotes a model or an author still needs escaping. */
import type { DraftFinding, SuppressionReason } from '../../model/finding';
import { rowsOf, type Failure, type Review, type SkillReview } from '../../model/review';
import { count, dollars, plural, showPath } from '../../model/text';
import { reviewConfidence } from '../../review/verdict';
import { checksByArea, countChecks } from './checks';
import { dotted } from './structure';
import { tierWording } from './tier-wording';

const SUPPRESSIONS: Readonly<Record<SuppressionReason, string>> = {
  refuted: 'refuted on verification',
  quote_not_found: 'quoting code that is not there',
  low_confidence: 'of low confidence',
  max_comments: 'over the limit on suggestions',
  repeated: 'repeated',
};

export const isBlocking = ({ severity }: DraftFinding): boolean => severity === 'blocking';

const failedSkills = ({ skills }: Review): number => skills.filter(({ verdict }) => verdict === 'failed').length;

/** Such as "1 blocking issue · Confidence 3/5 (capped)". */
export const headline = (review: Review): string => dotted([verdictText(review), confidenceText(review)]);

function verdictText(review: Review): string {
  switch (review.verdict) {
    case 'has_blocking_issues':
      return plural(rowsOf(review).filter(({ finding }) => isBlocking(finding)).length, 'blocking issue');
    case 'failed':
      return `${plural(failedSkills(review), 'skill')} failed`;
    case 'not_reviewed':
      return review.files.length === 0 ? 'Nothing to review' : 'Not reviewed';
    case 'no_blocking_issues': {
      const dismissed = review.skills
        .flatMap((skill) => skill.dismissed)
        .filter((finding) => isBlocking(finding) && finding.duplicateOf === null).length;
      return `No blocking issues${dismissed > 0 ? ` (${count(dismissed)} dismissed)` : ''}`;
    }
  }
}

function confidenceText(review: Review): string {
  const confidence = reviewConfidence(review);
  if (confidence.kind === 'none' || review.verdict === 'not_reviewed') return '';
  if (confidence.kind === 'not_scored') return 'Confidence not scored';
  return `Confidence ${confidence.score}/5${confidence.cappedBy ? ' (capped)' : ''}`;
}

/** Says so when no model reviewed anything. Empty when one did, or when a failure already says why none could. */
export function coverageWarning(review: Review): string {
  if (review.files.length === 0) return 'The change is empty, so there is nothing to review.';
  const modelSkills = review.skills.filter(({ model }) => model !== null);
  const modelRan = modelSkills.some(
    ({ files, verdict }) => verdict === 'failed' || files.reviewed.length + files.carried.length > 0,
  );
  if (modelRan && review.verdict !== 'not_reviewed') return '';
  const rules = modelSkills.length < review.skills.length ? ' Only the built-in rules ran.' : '';
  return `No model reviewed this change.${rules}`;
}

/** What follows the commit in the line of facts. */
export function factsOf(review: Review, escape = (text: string) => text): string[] {
  const { total, passed, notApplicable } = countChecks(review.skills.flatMap(checksByArea));
  const failed = review.verdict === 'has_blocking_issues' ? failedSkills(review) : 0;
  return [
    plural(review.files.length, 'file'),
    total > 0 ? `${count(passed)} of ${plural(total, 'check')} passed` : '',
    notApplicable > 0 ? `${count(notApplicable)} n/a` : '',
    ...findingCounts(rowsOf(review).map(({ finding }) => finding)),
    review.tier ? `${review.tier} tier (${escape(tierWording(review.tierReason))})` : '',
    review.costUsd === null ? '' : dollars(review.costUsd),
    failed > 0 ? `${plural(failed, 'skill')} failed` : '',
  ].filter(Boolean);
}

export function findingCounts(findings: readonly DraftFinding[]): string[] {
  const blocking = findings.filter(isBlocking).length;
  const suggestions = findings.length - blocking;
  return [
    ...(blocking > 0 ? [`${count(blocking)} blocking`] : []),
    ...(suggestions > 0 ? [plural(suggestions, 'suggestion')] : []),
  ];
}

export function failureText({ message, cause }: Failure): string {
  const partial = 'budget exceeded, partial review';
  return cause.kind === 'budget_exceeded' && !message.includes(partial) ? `${partial} (${message})` : message;
}

/** `42` or `42–47`, and empty when the line is unknown. */
export function lineRange({ line, endLine }: DraftFinding): string {
  if (line === null) return '';
  return endLine !== null && endLine > line ? `${line}–${endLine}` : String(line);
}

/** As in `src/retry.ts:42–47`, on one line and without control characters. */
export const findingPlace = (finding: DraftFinding): string =>
  showPath(finding.file) + (finding.line === null ? '' : `:${lineRange(finding)}`);

/** What a reader must know before trusting a finding's place or claim. */
export const findingFlags = (finding: DraftFinding): string[] => [
  ...(finding.side === 'base' ? ['removed code'] : []),
  ...(isBlocking(finding) && finding.verified === false ? ['unverified'] : []),
];

/** Whether to say which skill said what. `rules` counts only when it has something to say. */
export const namesSkills = ({ skills }: Review): boolean => skills.filter(speaks).length > 1;

const speaks = ({ model, findings, dismissed, failures }: SkillReview): boolean =>
  model !== null || findings.length + dismissed.length + failures.length > 0;

/** The review's notes, the skills' notes, and counts of what the review holds back. */
export function notesOf(review: Review): string[] {
  const named = namesSkills(review);
  const ofSkills = review.skills.flatMap(({ name, notes, checks }) => {
    const dropped = checks.reduce((sum, batch) => sum + batch.dropped, 0);
    const all = dropped > 0 ? [...notes, `Left out ${plural(dropped, 'check')} over the limit for one answer.`] : notes;
    return all.map((note) => (named ? `${name}: ${note}` : note));
  });
  return [...new Set([...review.notes, ...ofSkills, suppressedNote(review)])].filter(Boolean);
}

function suppressedNote({ skills }: Review): string {
  const reasons: string[] = skills.flatMap(({ suppressed }) => suppressed.map(({ reason }) => reason));
  const counts = Object.entries(SUPPRESSIONS).flatMap(([reason, words]) => {
    const amount = reasons.filter((each) => each === reason).length;
    return amount > 0 ? [`${count(amount)} ${words}`] : [];
  });
  return reasons.length > 0 ? `${plural(reasons.length, 'finding')} not shown: ${counts.join(', ')}.` : '';
}
