import { ReviewError, RULES_SKILL, type ModelSkill, type Skill } from '@pragent/domain';
import { diskFiles, FileError, type Files } from './files';
import { parseMarkdown, skillOf, type Warn } from './parse-skill';
import { PRESET_SOURCE, PRESETS } from './presets';
import { FOLDER_FILE, readSkill } from './skill-files';
import { readSkillFolder } from './skill-folders';
import { didYouMean } from './skill-keys';

export interface SkillChoice {
  /** Preset names and paths. */
  readonly skills: readonly string[];
  readonly folders: readonly string[];
}

export const looksLikePath = (name: string): boolean => /[./\\]/.test(name);

/** Where a skill comes from, as part of a sentence. */
export const originOf = ({ source }: ModelSkill): string => (source === PRESET_SOURCE ? 'the preset' : source);

const presetOf = (name: string, text: string, warn: Warn) =>
  skillOf(parseMarkdown({ source: name, text }, warn), PRESET_SOURCE, name);

export const loadPresets = (warn: Warn): ModelSkill[] => [...PRESETS].map(([name, text]) => presetOf(name, text, warn));

export function asSkillError(error: unknown): never {
  throw error instanceof FileError ? new ReviewError('skills_invalid', error.message) : error;
}

export function refuseNamesakes(skills: ModelSkill[]): ModelSkill[] {
  const origins = new Map<string, string>([[RULES_SKILL.name, 'the built-in rules']]);
  for (const skill of skills) {
    const other = origins.get(skill.name);
    if (other !== undefined) {
      const name = JSON.stringify(skill.name);
      throw new ReviewError('usage', `${originOf(skill)} and ${other} are both named ${name}; rename or drop one`);
    }
    origins.set(skill.name, originOf(skill));
  }
  return skills;
}

/** In the order given, except that `rules` is last. */
export async function loadSkills(
  { skills, folders }: SkillChoice,
  warn: Warn,
  files: Files = diskFiles,
): Promise<Skill[]> {
  const named = [...new Set(skills)];
  const reading = [
    ...named.filter((name) => name !== RULES_SKILL.name).map(async (name) => [await find(name, files, warn)]),
    ...folders.map((folder) => readNamedFolder(folder, files, warn)),
  ];
  const loaded = refuseNamesakes((await Promise.all(reading).catch(asSkillError)).flat());
  return named.includes(RULES_SKILL.name) ? [...loaded, RULES_SKILL] : loaded;
}

async function readNamedFolder(folder: string, files: Files, warn: Warn): Promise<ModelSkill[]> {
  const skills = await readSkillFolder(folder, 'named', files, warn);
  if (skills.length > 0) return skills;
  throw new FileError(folder, `holds no skill; add NAME.md, NAME/${FOLDER_FILE} or a NAME.yml with a prompt`);
}

async function find(nameOrPath: string, files: Files, warn: Warn): Promise<ModelSkill> {
  const text = PRESETS.get(nameOrPath);
  if (text !== undefined) return presetOf(nameOrPath, text, warn);
  if (looksLikePath(nameOrPath) || (await files.kindOf(nameOrPath))) {
    return (await readSkill(nameOrPath, files, warn)).skill;
  }
  const presets = [...PRESETS.keys(), RULES_SKILL.name];
  const hint = didYouMean(nameOrPath, presets);
  const fix = `give a file's path, or a preset: ${presets.join(', ')}${hint ? ` (${hint})` : ''}`;
  throw new ReviewError('skills_invalid', `there is no skill ${JSON.stringify(nameOrPath)}; ${fix}`);
}
