import { namesOf, type Change, type ChangedFile } from '../model/change';
import type { Policy } from '../model/config/policy';
import { matcherFor, withContents } from '../model/globs';
import { baseName, languageOf } from '../model/languages';
import { isVendored } from '../model/paths';
import type { SkippedFile, SkipRule } from '../model/review';
import type { Skill } from '../model/skill';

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

export interface Selection {
  readonly files: readonly ChangedFile[];
  readonly skipped: readonly SkippedFile[];
}

/** What no skill can review, or only `rules`. */
function unreadableRule(file: ChangedFile, isWithheld: boolean, policy: Policy): SkipRule | undefined {
  if (isWithheld) return 'sensitive';
  if (file.status === 'deleted' && !policy.review_deleted) return 'deleted';
  if (file.diff.kind === 'binary') return 'binary';
  if (file.diff.kind !== 'none') return undefined;
  return (file.head ?? file.base)?.kind === 'submodule' ? 'submodule' : 'no content changes';
}

/** A renamed file is skipped by a path rule only if both of its names are, so that moving code cannot hide it. */
function machineMadeRule(file: ChangedFile, isGenerated: boolean): SkipRule | undefined {
  if (namesOf(file).every(isLockfile)) return 'lockfile';
  if (namesOf(file).every(isVendored)) return 'vendored';
  return isGenerated ? 'generated' : undefined;
}

/** Why a skill without a scope of its own would skip the file. */
export const defaultSkipRule = (file: ChangedFile, change: Change, policy: Policy): SkipRule | undefined =>
  unreadableRule(file, change.isSensitive(file.path), policy) ?? machineMadeRule(file, change.isGenerated(file.path));

export function selectFiles(skill: Skill, change: Change, policy: Policy): Selection {
  const { paths, exclude, languages, required } = skill;
  const isAskedFor = paths.length > 0 ? matcherFor(withContents(paths)) : undefined;
  const isExcluded = matcherFor(exclude);
  const isInLanguage = (name: string) => languages.length === 0 || languages.includes(languageOf(name) ?? '');

  function ruleFor(file: ChangedFile): SkipRule | undefined {
    const names = namesOf(file);
    if (!names.some((name) => isInLanguage(name) && (isAskedFor?.(name) ?? true))) return 'out of scope';
    if (names.every(isExcluded)) return 'excluded by skill';
    // A repository decides what counts as generated, so that cannot narrow a skill which the organisation locks.
    const isGenerated = required !== 'locked' && change.isGenerated(file.path);
    const isWithheld = skill.kind === 'model' && change.isSensitive(file.path);
    return unreadableRule(file, isWithheld, policy) ?? (isAskedFor ? undefined : machineMadeRule(file, isGenerated));
  }

  const ruled = change.files.map((file) => ({ file, rule: ruleFor(file) }));
  return {
    files: ruled.flatMap(({ file, rule }) => (rule ? [] : [file])),
    skipped: ruled.flatMap(({ file, rule }) => (rule ? [{ path: file.path, rule }] : [])),
  };
}
