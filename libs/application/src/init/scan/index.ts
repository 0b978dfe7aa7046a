import { groupBy, isSupportingLanguage, isVendored, ownLanguageOf, profileSchema, type Profile } from '@pragent/domain';
import { scanBuild } from './build';
import { scanOwnedModules } from './modules';
import { scanRiskPaths } from './risk-paths';
import { foldersAbove, isTest, type RepoFiles, type ScanContext } from './repo-files';
import { scanTooling } from './tooling';

/** The same files always give the same profile. Nothing in the repository is run. */
export async function scan(repo: RepoFiles, context: ScanContext): Promise<Profile> {
  const tooling = await scanTooling(repo, context.forges);
  const modules = await scanOwnedModules(repo, context);
  return profileSchema.parse({
    languages: scanLanguages(repo, context.sizeOf),
    build: await scanBuild(repo, tooling.linters),
    // A folder may have a name that the format refuses, such as `*`.
    modules: modules.filter((module) => profileSchema.safeParse({ modules: [module] }).success),
    conventions: { docs: scanDocs(repo) },
    risk_paths: scanRiskPaths(repo),
    existing_tooling: tooling,
  });
}

/** A larger file is mostly generated, or data. */
const MAX_COUNTED_BYTES = 50_000;
const MIN_SUPPORTING_SHARE = 0.02;
const MAX_ROOTS = 4;
const MIN_ROOT_SHARE = 0.05;

/** The few folders that hold most of these files, each as deep as it can be. */
function rootsOf(paths: readonly string[]): string[] {
  const product = paths.filter((path) => !isTest(path));
  const counted = product.length > 0 ? product : paths;
  return [...groupBy(counted, (path) => foldersAbove(path)[0] ?? '').values()]
    .filter((files) => files.length >= counted.length * MIN_ROOT_SHARE)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_ROOTS)
    .map((files) => {
      const holdsAll = (folder: string) => files.every((path) => path.startsWith(`${folder}/`));
      return `${foldersAbove(files[0] ?? '').findLast(holdsAll) ?? '.'}/`;
    })
    .sort();
}

/** By bytes, the largest first. Every programming language is listed, however rare, or its files would draw a warning. */
export function scanLanguages({ paths }: RepoFiles, sizeOf: (path: string) => number): Profile['languages'] {
  const languages = [...groupBy(paths, ownLanguageOf)].map(([name, files]) => ({
    name,
    files,
    bytes: files.reduce((sum, path) => sum + Math.min(sizeOf(path), MAX_COUNTED_BYTES), 0),
  }));
  const total = languages.reduce((sum, { bytes }) => sum + bytes, 0) || 1;
  return languages
    .filter(({ name, bytes }) => !isSupportingLanguage(name) || bytes / total >= MIN_SUPPORTING_SHARE)
    .sort((a, b) => b.bytes - a.bytes)
    .map(({ name, files, bytes }) => ({ name, share: Math.round((bytes / total) * 100) / 100, roots: rootsOf(files) }));
}

const DOCUMENT = /\.(?:mdx?|rst|adoc|txt|ya?ml|json)$|(?:^|\/)[A-Z]+$/;

const inDocs = (names: string) => new RegExp(`^(?:docs?|documentation)/(?:[^/]+/)?(?:${names})/`, 'i');
const anywhere = (names: string) => new RegExp(`^(?:[^/]+/){0,2}?(?:${names})/`, 'i');
const page = (names: string) => new RegExp(`^(?:\\.github/|docs?/)?(?:${names})(?:\\.(?:md|rst|adoc|txt))?$`, 'i');

/** What each pattern matches of a path is the place. */
const KINDS: Readonly<Record<string, readonly RegExp[]>> = {
  guides: [/^(?:docs?|documentation)\//i, page('guide|manual|usage'), page('readme')],
  api: [inDocs('api|api-reference|references?'), /^(?:(?:api|docs?|spec)\/)?(?:openapi|swagger)\.(?:ya?ml|json)$/],
  adr: [anywhere('adrs?|architecture-decisions'), inDocs('decisions|rfcs?')],
  architecture: [page('architecture|design'), inDocs('architecture|design')],
  runbooks: [anywhere('runbooks?'), inDocs('playbooks')],
  contributing: [page('contributing')],
  changelog: [page('changelog|changes|history|news')],
};

export function scanDocs({ paths }: RepoFiles): Record<string, string> {
  const documents = paths.filter((path) => DOCUMENT.test(path) && !isVendored(path) && !isTest(path));
  const placeOf = (pattern: RegExp) =>
    documents.flatMap((path) => pattern.exec(path)?.[0] ?? []).sort((a, b) => a.length - b.length)[0];
  return Object.fromEntries(
    Object.entries(KINDS).flatMap(([kind, patterns]) => {
      const place = patterns.map(placeOf).find(Boolean);
      return place === undefined ? [] : [[kind, place]];
    }),
  );
}
