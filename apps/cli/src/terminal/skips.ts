import { showPath, type SkippedFile } from '@pragent/domain';
import { some } from './screen';

const PATHS_SHOWN = 5;

/** One line for each rule, as in `Skipped, lockfile: go.sum`. */
export const skipLines = (skipped: readonly SkippedFile[]): string[] =>
  [...new Set(skipped.map(({ rule }) => rule))].map((rule) => {
    const paths = skipped.filter((file) => file.rule === rule).map(({ path }) => path);
    return `Skipped, ${rule}: ${somePaths(paths)}`;
  });

export const somePaths = (paths: readonly string[]): string => some(paths.map(showPath), PATHS_SHOWN);
