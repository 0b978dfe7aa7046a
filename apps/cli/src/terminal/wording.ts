import { showPath, type SkippedFile } from '@pragent/domain';

const PATHS_SHOWN = 5;

/** One line for each rule, as in `Skipped, lockfile: go.sum`. */
export const skipLines = (skipped: readonly SkippedFile[]): string[] =>
  [...new Set(skipped.map(({ rule }) => rule))].map((rule) => {
    const paths = skipped.filter((file) => file.rule === rule).map(({ path }) => path);
    return `Skipped, ${rule}: ${somePaths(paths)}`;
  });

export const somePaths = (paths: readonly string[]): string => some(paths.map(showPath), PATHS_SHOWN);

/** Finer than `dollars`, since a skill's share or a difference is often below a cent. */
export const money = (usd: number | null): string => (usd === null ? 'an unknown cost' : `$${usd.toFixed(4)}`);

export const subjectOf = ({ repo, pr }: { readonly repo: string; readonly pr: number | null }): string =>
  pr === null ? repo : `${repo}#${pr}`;

export const placeOf = ({ file, line }: { readonly file: string; readonly line: number | null }): string =>
  line === null ? showPath(file) : `${showPath(file)}:${line}`;

/** The first few, and a count of the rest. */
export const some = (items: readonly string[], most: number): string =>
  items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
