import { isAside, isSupportingLanguage, LIMITS, ownLanguageOf, type Tree } from '@pragent/domain';
import type { InitPort, KnownForge } from '../../runtime/ports';

/** The repository, as each part of the scan sees it. */
export type RepoFiles = Awaited<ReturnType<typeof filesOf>>;

export interface ScanContext extends Pick<InitPort, 'withinTime'> {
  readonly forges: readonly KnownForge[];
  /** The type of the one that the remote tells. */
  readonly forge: string | undefined;
  readonly sizeOf: (path: string) => number;
  readonly warn: (message: string) => void;
}

const TEST_FOLDER =
  /(?:^|\/)(?:_*(?:tests?|mocks?)_*|specs?|e2e|testing|test[-_]?(?:utils?|helpers?)|[^/]+[-_.]tests?|bench(?:es|marks?)?|fuzz)\/|^integration\//i;
const TEST_FILE =
  /(?:^|\/)(?:test_|mock_|conftest\.)[^/]*$|[-_.](?:tests?|spec|mock|stories)\.[^/]+$|[a-z]Tests?\.\w+$/;

export const isTest = (path: string): boolean => TEST_FOLDER.test(path) || TEST_FILE.test(path);

export async function filesOf(tree: Tree) {
  const paths = (await tree.entries()).filter(({ kind }) => kind === 'file').map(({ path }) => path);
  const product = paths.filter((path) => !isAside(path) && !isTest(path));
  const source = product.filter((path) => ownLanguageOf(path));
  const programs = source.filter((path) => !isSupportingLanguage(ownLanguageOf(path) ?? ''));
  const known = new Set(paths);
  return {
    /** Every ordinary file, sorted. */
    paths,
    /** Those that are neither tests nor docs, examples or vendored. */
    product,
    /** Those of `product` that are source code; scripts, styles and SQL only where there is no other. */
    code: programs.length > 0 ? programs : source,
    has: (path: string) => known.has(path),
    /** Empty for a file that is missing, not text or too large. */
    text: async (path: string) => {
      const content = known.has(path) ? await tree.read(path) : undefined;
      const isUsable = content?.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes;
      return isUsable ? content.text.replaceAll('\r\n', '\n') : '';
    },
  };
}

/** Several files as one text, without the lines that are commented out. */
export const declarationsIn = async ({ text }: Pick<RepoFiles, 'text'>, paths: readonly string[]): Promise<string> =>
  (await Promise.all(paths.map(text))).join('\n').replace(/^[ \t]*(?:#|\/\/).*$/gm, '');

/** The root is empty. */
export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

/** From the outermost to the innermost, without the root. */
export const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
