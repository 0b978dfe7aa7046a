import type { Repository } from '../ports/repository';
import { digest } from '../text/digest';
import type { ChangedFile } from './changed-file';
import { findGenerated } from './generated';
import type { PathTest } from './globs';
import { numberedDiff } from './numbered-diff';
import { riskTest, type RiskTest } from './risk';
import { sensitivePaths } from './sensitive';
import { isSourcePath } from './source-files';

/** 128 bits, so that an author cannot make two versions of a file share an id. */
const ID_LENGTH = 32;

/** The changed files, and what every stage needs to know of them. */
export interface Change {
  /** The same for as long as every file's content id is, whatever happens to the commits. */
  readonly id: string;
  readonly files: readonly ChangedFile[];
  /** Stands for the file's names and its content on both sides. */
  readonly contentId: (file: ChangedFile) => string;
  /** Finds a renamed file by either name. */
  readonly fileAt: (path: string) => ChangedFile | undefined;
  readonly isGenerated: PathTest;
  readonly isSensitive: PathTest;
  readonly riskOf: RiskTest;
  /** The diff as a model reads it, worked out once however many skills ask. */
  readonly numberedDiff: (file: ChangedFile) => string;
}

export interface PathRules {
  readonly sensitivePaths: readonly string[];
  /** When given, only these can make source code sensitive: `**` must not hide a change from a locked skill. */
  readonly sensitiveSources?: readonly string[];
  readonly riskPaths: readonly string[];
}

export async function readChange(repository: Repository, rules: PathRules): Promise<Change> {
  const files = await repository.changedFiles();
  const generated = await findGenerated(repository, files);
  const byName = new Map([
    ...files.map((file) => [file.base?.path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const isListed = sensitivePaths(rules.sensitivePaths, files);
  const isListedByOrg = rules.sensitiveSources && sensitivePaths(rules.sensitiveSources, files);
  const diffs = new Map<ChangedFile, string>();
  const contentIds = new Map(files.map((file) => [file, digest(file.base, file.head).slice(0, ID_LENGTH)]));
  return {
    id: digest([...contentIds.values()]).slice(0, ID_LENGTH),
    files,
    contentId: (file) => contentIds.get(file) ?? '',
    fileAt: (path) => byName.get(path),
    isGenerated: (path) => generated.has(path),
    isSensitive: (path) => isListed(path) && (!isListedByOrg || !isSourcePath(path) || isListedByOrg(path)),
    riskOf: riskTest(rules.riskPaths),
    numberedDiff(file) {
      const text = diffs.get(file) ?? numberedDiff(file);
      diffs.set(file, text);
      return text;
    },
  };
}
