import { DEFAULT_LAYOUT, type BlockName } from '../../model/config/layout';
import type { Review, Row } from '../../model/review';
import { filesLists } from './files-list';
import { dismissedBlock, findingsHeading, fullRow, titleRow, type RowStyle } from './finding-rows';
import type { CommentOptions } from './options';
import type { Extent } from './shrinking';
import { leadSummary, skillDetails, type Showing } from './skill-details';
import { paragraphs, titled } from './structure';
import { isBlocking } from './wording';

/** Prepares the middle of the comment, which a layout orders, for rendering at any extent. */
export function blocksOf(
  review: Review,
  rows: readonly Row[],
  options: CommentOptions & RowStyle,
): (extent: Extent) => string {
  const { layout = DEFAULT_LAYOUT, short = false } = options;
  const showing = (name: BlockName): Showing => {
    const entry = layout.find(({ block }) => block === name);
    if (!entry) return 'hidden';
    return entry.open ? 'open' : 'collapsed';
  };
  const detailsAfter = (['checks', 'summary'] as const).find((name) => showing(name) !== 'hidden') ?? 'findings';
  const files = short || showing('files') === 'hidden' ? undefined : filesLists(review, showing('files') === 'open');
  const blockers = rows.filter(({ finding }) => isBlocking(finding)).map((row) => fullRow(row, options, true));
  const suggestionRows = rows.filter(({ finding }) => !isBlocking(finding));
  const suggestions = {
    whole: suggestionRows.map((row) => fullRow(row, options, showing('findings') === 'open')),
    titles: suggestionRows.map((row) => titleRow(row, options)),
    none: [],
  };
  const dismissed = dismissedBlock(review, options, showing('dismissed') === 'open');

  return (extent) => {
    const summaries = extent.summaries ? showing('summary') : 'hidden';
    const details = skillDetails(review, {
      summaries,
      passedChecks: extent.passedChecks && !short ? showing('checks') : 'hidden',
      failedChecks: extent.failedChecks,
    });
    const blocks: Record<BlockName, string> = {
      summary: leadSummary(review, summaries),
      findings: titled(findingsHeading(rows), paragraphs([...blockers, ...suggestions[extent.suggestions]])),
      dismissed: extent.suggestions === 'none' ? '' : dismissed,
      checks: '',
      files: files?.[extent.files] ?? '',
    };
    return paragraphs(layout.flatMap(({ block }) => [blocks[block], block === detailsAfter ? details : '']));
  };
}
