import type { Policy } from '../config/policy';
import type { Repository } from '../ports/repository';
import type { ChangedFile } from './changed-file';
import { findGenerated } from './generated';
import type { PathTest } from './globs';
import { numberedDiff } from './numbered-diff';
import { sensitivePaths } from './sensitive';

/** The changed files, and what every stage needs to know of them. */
export interface Change {
  readonly files: readonly ChangedFile[];
  /** Finds a renamed file by either name. */
  readonly fileAt: (path: string) => ChangedFile | undefined;
  readonly isGenerated: PathTest;
  readonly isSensitive: PathTest;
  /** The diff as a model reads it, worked out once however many skills ask. */
  readonly numberedDiff: (file: ChangedFile) => string;
}

export async function readChange(repository: Repository, policy: Policy): Promise<Change> {
  const files = await repository.changedFiles();
  const generated = await findGenerated(repository, files);
  const byName = new Map([
    ...files.map((file) => [file.base?.path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const diffs = new Map<ChangedFile, string>();
  return {
    files,
    fileAt: (path) => byName.get(path),
    isGenerated: (path) => generated.has(path),
    isSensitive: sensitivePaths(policy.sensitive_paths, files),
    numberedDiff(file) {
      const text = diffs.get(file) ?? numberedDiff(file);
      diffs.set(file, text);
      return text;
    },
  };
}
