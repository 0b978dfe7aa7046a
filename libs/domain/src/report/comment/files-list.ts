import type { Review } from '../../model/review';
import { count } from '../../model/text';
import { pathSpan } from './code';
import { fileOutcomes, type FileOutcome } from './file-outcomes';
import { inline } from './inline';
import { bullets, dotted, fold } from './structure';

export const FEW_FILES = 20;

export type FilesShown = 'all' | 'few' | 'count';

const URGENCY: Readonly<Record<FileOutcome['outcome'], number>> = {
  not_reviewed: 0,
  skipped: 1,
  no_model: 1,
  reviewed: 2,
  carried: 2,
};

const REMARKS: Partial<Record<FileOutcome['outcome'], string>> = {
  carried: 'carried from the last review',
  no_model: 'no model review',
};

/** The Files block in each of its sizes. A list that is cut keeps the files that went unreviewed. */
export function filesLists(review: Review, open: boolean): Record<FilesShown, string> {
  const outcomes = fileOutcomes(review);
  const modelSkills = review.skills.filter(({ model }) => model !== null).length;
  const names = new Map(review.skills.map(({ name }) => [name, inline(name)]));
  const line = ({ file, outcome, gaps }: FileOutcome): string =>
    dotted([
      pathSpan(file.path),
      file.previousPath === undefined ? '' : `renamed from ${pathSpan(file.previousPath)}`,
      REMARKS[outcome] ?? '',
      ...gaps.map(({ reason, skills }) =>
        skills.length >= modelSkills ? reason : `${reason} (${skills.map((name) => names.get(name)).join(', ')})`,
      ),
    ]);

  const title = `Files (${count(outcomes.length)})`;
  const all = fold(title, bullets(outcomes.map(line)), open);
  const urgent = outcomes.toSorted((a, b) => URGENCY[a.outcome] - URGENCY[b.outcome]).slice(0, FEW_FILES);
  const more = outcomes.length - urgent.length;
  return {
    all,
    few: more > 0 ? fold(title, bullets([...urgent.map(line), `and ${count(more)} more`]), open) : all,
    count: all && title,
  };
}
