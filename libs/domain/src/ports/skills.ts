import type { PathTest } from '../model/globs';
import type { ModelSkill, Skill } from '../model/skill';
import type { Files, LinkedFiles } from './files';

export interface SkillChoice {
  /** Preset names and paths. */
  readonly skills: readonly string[];
  readonly folders: readonly string[];
}

/** A folder whose skills may read nothing outside it. */
export interface SkillFolder {
  readonly files: LinkedFiles;
  readonly root: string;
  /** Takes a path from the root. */
  readonly isSensitive: PathTest;
}

/** Reads skills. A mistake in one is a `ReviewError` that names its file. */
export interface SkillLoader {
  presets(): ModelSkill[];
  /** In the order given, except that `rules` is last. */
  named(choice: SkillChoice, files: Files): Promise<Skill[]>;
  /** Those of `.pragent/skills/`, then those of `.pragent/analyzers/`. A name may be in both. */
  inRepository(repository: SkillFolder): Promise<ModelSkill[]>;
  /** Only text is read, so nothing in the package runs. */
  inPackage(name: string, installed: SkillFolder): Promise<ModelSkill[]>;
}

export interface SkillLoaderOptions {
  /** Those that a skill may list, and has when it lists none. */
  readonly toolNames: readonly string[];
  readonly warn: (message: string) => void;
}
