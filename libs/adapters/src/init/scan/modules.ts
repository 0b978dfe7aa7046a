import { baseName } from '@pragent/domain';
import { folderOf, foldersAbove, groupBy, type Survey } from './survey';

const MANIFEST =
  /^(?:(?:package|project|composer|deno)\.json|go\.mod|(?:Cargo|pyproject)\.toml|setup\.py|requirements\.txt|pom\.xml|build\.gradle(?:\.kts)?|Gemfile|mix\.exs|pubspec\.yaml|Package\.swift|.+\.(?:gemspec|(?:cs|fs|vb)proj))$/;
const CONTAINER = /^(?:apps|crates|internal|libs|modules|packages|services)$/;
const NOT_A_MODULE = /^(?:assets|bin|build|ci|dist|hack|public|scripts|static)$/;
const MAX_MODULES = 80;
/** A folder with more of the code than this says too little, so the folders in it are listed too. */
const LARGE_SHARE = 0.3;
const MIN_FILES_TO_SPLIT = 20;
/** In a larger one, a folder with a single file is no module. */
const SMALL_REPOSITORY_FILES = 50;

/** The members of a workspace are among these, since each has a manifest. */
export const manifestFolders = ({ product }: Survey): string[] => [
  ...new Set(product.filter((path) => MANIFEST.test(baseName(path))).map(folderOf)),
];

/** `files` are those under `folder`. */
function foldersIn(folder: string, files: readonly string[], isLarge: (count: number) => boolean): string[] {
  const depth = foldersAbove(`${folder}/`).length - (folder === '' ? 1 : 0);
  return [...groupBy(files, (path) => foldersAbove(path)[depth])].flatMap(([child, inside]) => {
    if (NOT_A_MODULE.test(baseName(child)) && !isLarge(inside.length)) return [];
    const hasOwnFiles = inside.some((path) => folderOf(path) === child);
    const isSplit = CONTAINER.test(child) || isLarge(inside.length) || (child === 'src' && !hasOwnFiles);
    if (!isSplit) return [child];
    return [...(hasOwnFiles ? [child] : []), ...foldersIn(child, inside, isLarge)];
  });
}

/** The folders with a manifest of their own, those in `owned`, and the main folders of the remaining code. */
export function scanModules(survey: Survey, owned: readonly string[]): string[] {
  const { code } = survey;
  const packages = new Set(manifestFolders(survey));
  const loose = code.filter((path) => !foldersAbove(path).some((folder) => packages.has(folder)));
  const isLarge = (count: number) => count >= MIN_FILES_TO_SPLIT && count > code.length * LARGE_SHARE;

  const sizes = groupBy(code.flatMap(foldersAbove), (folder) => folder);
  const sizeOf = (folder: string) => sizes.get(folder)?.length ?? 0;
  const isNotable = (folder: string) => sizeOf(folder) > 1 || code.length < SMALL_REPOSITORY_FILES;
  const withCode = [...packages, ...foldersIn('', loose, isLarge).filter(isNotable)].filter(sizeOf);
  const folders = [...new Set([...withCode, ...owned])].sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MAX_MODULES);
  return folders.length === 0 && code.length > 0 ? ['.'] : folders.sort();
}
