import { isSupportingLanguage, ownLanguageOf, type Profile } from '@pragent/domain';
import { foldersAbove, groupBy, isTest, type Survey } from './survey';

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
export function scanLanguages({ paths }: Survey, sizeOf: (path: string) => number): Profile['languages'] {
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
