import type { Profile } from './profile';

/** Only the start of a role counts, so that "logs critical errors" does not buy the costliest tier. */
const CRITICAL_ROLE = /^(?:(?:(?!no[nt]\b)\w+-|(?:security|safety|business) )?critical|money[- ]path)\b/i;

/** A module's folder without `./` or a stray slash. The root is empty. */
export const folderOfModule = ({ path }: { readonly path: string }): string =>
  path
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');

/** A path as a pattern that matches only itself. */
export const literalGlob = (path: string): string => path.replace(/[[\]{}?!,\\]/g, '\\$&');

export function profileRiskPaths({ risk_paths, modules }: Profile): string[] {
  const folders = modules.filter(({ role = '' }) => CRITICAL_ROLE.test(role)).map(folderOfModule);
  return [...new Set([...risk_paths, ...folders.map((folder) => (folder ? `${literalGlob(folder)}/**` : '**'))])];
}
