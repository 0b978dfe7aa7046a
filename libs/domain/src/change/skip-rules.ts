import type { Policy } from '../config/policy';
import type { SkippedFile, SkipRule } from '../review/review';
import type { Skill } from '../skills/skill';
import type { Change } from './change';
import { namesOf, type ChangedFile } from './changed-file';
import { matcherFor } from './globs';
import { baseName } from './source-files';

const LOCKFILES = new Set([
  'package-lock.json',
  'npm-shrinkwrap.json',
  'yarn.lock',
  'pnpm-lock.yaml',
  'bun.lock',
  'go.sum',
  'Cargo.lock',
  'composer.lock',
  'Gemfile.lock',
  'poetry.lock',
  'Pipfile.lock',
  'uv.lock',
]);

const isLockfile = (path: string) => LOCKFILES.has(baseName(path));
export const isVendored = (path: string): boolean => /(?:^|\/)(?:vendor|node_modules|third_party)\//.test(path);

export interface Selection {
  readonly files: readonly ChangedFile[];
  readonly skipped: readonly SkippedFile[];
}

/** A renamed file is skipped by a path rule only if both of its names are, so that moving code cannot hide it. */
export function selectFiles(skill: Skill, change: Change, policy: Policy): Selection {
  const isAskedFor = skill.kind === 'model' && skill.paths.length > 0 ? matcherFor(skill.paths) : undefined;
  const isExcluded = matcherFor(skill.kind === 'model' ? skill.exclude : []);

  function ruleFor(file: ChangedFile): SkipRule | undefined {
    const names = namesOf(file);
    if (isAskedFor && !names.some(isAskedFor)) return 'out of scope';
    if (names.every(isExcluded)) return 'excluded by skill';
    if (skill.kind === 'model' && change.isSensitive(file.path)) return 'sensitive';
    if (file.status === 'deleted' && !policy.review_deleted) return 'deleted';
    if (file.diff.kind === 'binary') return 'binary';
    if (file.diff.kind === 'none') {
      return (file.head ?? file.base)?.kind === 'submodule' ? 'submodule' : 'no content changes';
    }
    if (isAskedFor) return undefined;
    if (names.every(isLockfile)) return 'lockfile';
    if (names.every(isVendored)) return 'vendored';
    return change.isGenerated(file.path) ? 'generated' : undefined;
  }

  const ruled = change.files.map((file) => ({ file, rule: ruleFor(file) }));
  return {
    files: ruled.flatMap(({ file, rule }) => (rule ? [] : [file])),
    skipped: ruled.flatMap(({ file, rule }) => (rule ? [{ path: file.path, rule }] : [])),
  };
}
