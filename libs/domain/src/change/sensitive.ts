import { namesOf, type ChangedFile } from './changed-file';
import { matcherFor, withContents, type PathTest } from './globs';
import { isSourcePath } from './source-files';

const ENV_VARIANTS = '*.env.*';
export const DEFAULT_SENSITIVE_PATHS = ['*.env', ENV_VARIANTS, '*.pem', '*.key', '*.tfvars'];

/** The paths whose content no model may see. A rename does not change that, in either direction. */
export function sensitivePaths(patterns: readonly string[], change: readonly ChangedFile[]): PathTest {
  const matching = (some: readonly string[]) => matcherFor(withContents(some), { ignoreCase: true });
  const isListed = matching(patterns.filter((pattern) => pattern !== ENV_VARIANTS));
  // Only this pattern catches source code by accident, as in `vite.env.d.ts`.
  const isEnvVariant = matching(patterns.filter((pattern) => pattern === ENV_VARIANTS));
  const byName = (path: string) =>
    !/\.example$/i.test(path) && (isListed(path) || (isEnvVariant(path) && !isSourcePath(path)));

  const byRename = new Set(change.map(namesOf).flatMap((names) => (names.some(byName) ? names : [])));
  return (path) => byRename.has(path) || byName(path);
}
