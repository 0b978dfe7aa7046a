import { showPath } from '@pragent/domain';

/** Finer than `dollars`, since a skill's share or a difference is often below a cent. */
export const money = (usd: number | null): string => (usd === null ? 'an unknown cost' : `$${usd.toFixed(4)}`);

export const subjectOf = ({ repo, pr }: { readonly repo: string; readonly pr: number | null }): string =>
  pr === null ? repo : `${repo}#${pr}`;

export const placeOf = ({ file, line }: { readonly file: string; readonly line: number | null }): string =>
  line === null ? showPath(file) : `${showPath(file)}:${line}`;
