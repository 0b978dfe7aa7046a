import { FEW_FILES, type FilesShown } from './files-list';

/** How much of each part a comment holds. */
export interface Extent {
  readonly hiddenBlock: 'whole' | 'blockersOnly' | 'none';
  /** `none` covers the dismissed findings too. */
  readonly suggestions: 'whole' | 'titles' | 'none';
  readonly passedChecks: boolean;
  readonly failedChecks: boolean;
  readonly files: FilesShown;
  readonly summaries: boolean;
}

export const WHOLE: Extent = {
  hiddenBlock: 'whole',
  suggestions: 'whole',
  passedChecks: true,
  failedChecks: true,
  files: 'all',
  summaries: true,
};

type Step = { [Part in keyof Extent]: { part: Part; to: Extent[Part]; note: string } }[keyof Extent];

/** In order. A step's note replaces that of an earlier step on the same part. */
export const SHRINKING_STEPS: readonly Step[] = [
  { part: 'hiddenBlock', to: 'blockersOnly', note: 'only blocking findings are saved for the next review' },
  { part: 'suggestions', to: 'titles', note: 'suggestions show only their titles' },
  { part: 'suggestions', to: 'none', note: 'suggestions and dismissed findings are left out' },
  { part: 'passedChecks', to: false, note: 'passed and n/a checks are left out' },
  { part: 'failedChecks', to: false, note: 'failed checks are left out' },
  { part: 'files', to: 'few', note: `the Files list is cut to ${FEW_FILES} paths` },
  { part: 'files', to: 'count', note: 'the Files list is cut to a count' },
  { part: 'summaries', to: false, note: 'summaries are left out' },
  { part: 'hiddenBlock', to: 'none', note: 'no findings are saved for the next review' },
];

export const shrinkingNote = (notes: readonly string[]): string =>
  notes.length > 0 ? `To fit the size limit, ${notes.join('; ')}.` : '';
