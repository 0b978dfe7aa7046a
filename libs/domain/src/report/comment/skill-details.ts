import { CROSS_BATCH, type Check, type Review, type SkillReview } from '../../model/review';
import { count } from '../../model/text';
import { checksByArea, countChecks, type CheckArea } from './checks';
import { cell, inline } from './inline';
import { bullets, fold, paragraphs, table, titled } from './structure';
import { namesSkills } from './wording';

export type Showing = 'open' | 'collapsed' | 'hidden';

export interface DetailsStyle {
  readonly summaries: Showing;
  /** Covers the `n/a` checks too. */
  readonly passedChecks: Showing;
  readonly failedChecks: boolean;
}

const STATUSES: Readonly<Record<Check['status'], string>> = { pass: '✅', fail: '❌', 'n/a': 'n/a' };

const isOneBatch = ({ batches, summaries }: SkillReview): boolean => batches <= 1 && summaries.length <= 1;

/** The summary of a review by one skill in one batch. All others are among the details. */
export const leadSummary = (review: Review, showing: Showing): string =>
  namesSkills(review) ? '' : paragraphs(review.skills.filter(isOneBatch).map((skill) => summaries(skill, showing)));

/** Each skill's summaries and checks. */
export function skillDetails(review: Review, style: DetailsStyle): string {
  const named = namesSkills(review);
  const sections = review.skills.map((skill) => {
    const body = paragraphs([
      named || !isOneBatch(skill) ? summaries(skill, style.summaries) : '',
      checks(checksByArea(skill), style, named ? '#####' : '####'),
    ]);
    return named ? titled(`#### ${inline(skill.name)}`, body) : body;
  });
  return paragraphs(sections);
}

function summaries(skill: SkillReview, showing: Showing): string {
  if (showing === 'hidden') return '';
  const given = skill.summaries.filter(({ text }) => text.trim() !== '');
  const label = (batch: number): string =>
    batch === CROSS_BATCH ? 'Across batches' : `Batch ${batch} of ${skill.batches}`;
  const body = isOneBatch(skill)
    ? paragraphs(given.map(({ text }) => `${showing === 'open' ? '**Summary:** ' : ''}${inline(text)}`))
    : bullets(given.map(({ batch, text }) => `**${label(batch)}:** ${inline(text)}`));
  return showing === 'open' ? body : fold('Summary', body, false);
}

function checks(areas: readonly CheckArea[], style: DetailsStyle, level: string): string {
  const tables = (keeps: (check: Check) => boolean): string => areaTables(areas, keeps, level);
  const inView = tables(({ status }) => (status === 'fail' ? style.failedChecks : style.passedChecks === 'open'));
  if (style.passedChecks !== 'collapsed') return inView;
  const { total, passed, notApplicable } = countChecks(areas);
  const title = `Checks: ${count(passed)} of ${count(total)} passed${notApplicable > 0 ? `, ${count(notApplicable)} n/a` : ''}`;
  const folded = tables(({ status }) => status !== 'fail');
  return paragraphs([inView, fold(title, folded, false)]);
}

function areaTables(areas: readonly CheckArea[], keeps: (check: Check) => boolean, level: string): string {
  const anyNamed = areas.some(({ name }) => name !== '');
  return paragraphs(
    areas.map((area) => {
      const rows = area.checks.filter(keeps).map((row) => [cell(row.name), STATUSES[row.status], cell(row.detail)]);
      const heading = anyNamed ? `${level} ${inline(area.name) || 'Other checks'}` : '';
      return titled(heading, table(['Check', 'Status', 'Detail'], rows));
    }),
  );
}
