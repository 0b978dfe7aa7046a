import type { ChangedFile } from '../change/changed-file';
import { baseName } from '../change/file-names';

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__)\//;
const TEST_MARK = /^test_|[._-](?:test|spec)(?=\.)|(?<=[a-z])Tests?(?=\.)/;

export const isTest = (path: string): boolean => TEST_FOLDER.test(path) || TEST_MARK.test(baseName(path));
const subjectOf = (path: string) =>
  baseName(path)
    .replace(TEST_MARK, '')
    .replace(/(?<!^)\..*/s, '');
const stemOf = (path: string) => path.slice(0, path.lastIndexOf('/') + 1) + subjectOf(path);

/** Groups, in path order: `a.c` with `a.h`, and a test with the one changed file that it is named after. */
export function groupRelated(files: readonly ChangedFile[]): ChangedFile[][] {
  const groups = new Map<string, ChangedFile[]>();
  const join = (stem: string, file: ChangedFile) => {
    const group = groups.get(stem) ?? [];
    group.push(file);
    groups.set(stem, group);
  };

  const stemBySubject = new Map<string, string | null>();
  for (const file of files.filter(({ path }) => !isTest(path))) {
    const [subject, stem] = [subjectOf(file.path), stemOf(file.path)];
    const isAmbiguous = stemBySubject.has(subject) && stemBySubject.get(subject) !== stem;
    stemBySubject.set(subject, isAmbiguous ? null : stem);
    join(stem, file);
  }
  for (const file of files.filter(({ path }) => isTest(path))) {
    join(stemBySubject.get(subjectOf(file.path)) ?? stemOf(file.path), file);
  }
  return [...groups.values()];
}
