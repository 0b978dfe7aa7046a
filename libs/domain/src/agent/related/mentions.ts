import { hasName, searchPattern } from '../code/names';
import type { CodeAccess } from '../code/source';
import { languageOf } from '../../model/languages';
import { hasGeneratedName, isVendored } from '../../model/linguist';
import { memoize } from '../../model/memoize';
import type { SearchMatch } from '../../ports/repository';

const MAX_MATCHES = 1000;
/** A name with more would keep the others from being found. */
const COMMON = MAX_MATCHES / 10;

/** A name of several words seldom has a namesake. */
export const isDistinctive = (name: string): boolean => /[\p{Ll}\d]\p{Lu}|[^_]_[^_]|\p{Lu}{2}\p{Ll}/u.test(name);

export interface NameMatches {
  /** Those nearest to the change come first. */
  readonly matches: readonly SearchMatch[];
  /** Some files were not searched for the name. */
  readonly more: boolean;
}

/** Languages whose code calls each other's by name. */
const FAMILIES = [
  ['c', 'cpp', 'objective-c'],
  ['javascript', 'typescript', 'vue', 'svelte', 'astro'],
  ['java', 'kotlin', 'scala', 'groovy'],
];

export function familyOf(path: string): string | undefined {
  const language = languageOf(path);
  return FAMILIES.find((family) => family.includes(language ?? ''))?.[0] ?? language;
}

export const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

const foldersAbove = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));

/** Lower for a file that has more of its path in common with one of these. */
export function distanceFrom(paths: readonly string[]): (path: string) => number {
  const [own, above] = [new Set(paths.map(folderOf)), new Set(paths.flatMap(foldersAbove))];
  const ofFolder = memoize((folder: string) =>
    own.has(folder) ? -Number.MAX_SAFE_INTEGER : -foldersAbove(folder).filter((each) => above.has(each)).length,
  );
  return (path) => ofFolder(folderOf(path));
}

/** The lines that hold each name, in the languages of `paths`. Names share a search, unless some are common. */
export async function findMentions(
  names: readonly string[],
  paths: readonly string[],
  { repository, change, signal }: CodeAccess,
): Promise<(name: string) => NameMatches> {
  const families = new Set(paths.flatMap((path) => familyOf(path) ?? []));
  const accepts = (path: string) => families.has(familyOf(path) ?? '') && !change.isSensitive(path);
  const rank = distanceFrom(paths);
  const isOwn = memoize((path: string) => !isVendored(path) && !hasGeneratedName(path));
  const found = new Map<string, NameMatches>();

  async function search(sought: readonly string[]): Promise<string[]> {
    if (sought.length === 0) return [];
    const result = await repository.search({
      pattern: searchPattern(sought),
      accepts,
      rank,
      limit: MAX_MATCHES,
      signal,
    });
    if (result.kind === 'refused') throw new Error(result.reason);
    const uncommon = sought.filter((name) => {
      const matches = result.matches.filter(({ text }) => hasName(text, name));
      found.set(name, { matches: matches.filter(({ path }) => isOwn(path)), more: result.more });
      return matches.length < COMMON;
    });
    return result.matches.length < MAX_MATCHES || uncommon.length === sought.length ? [] : uncommon;
  }

  const unique = [...new Set(names)];
  await Promise.all([
    search(unique.filter(isDistinctive)).then(search),
    search(unique.filter((name) => !isDistinctive(name))),
  ]);
  return (name) => found.get(name) ?? { matches: [], more: true };
}
