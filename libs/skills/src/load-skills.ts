import { ReviewError, RULES_SKILL, type Skill } from '@pragent/domain';
import { parseSkill } from './parse-skill';
import { PRESETS } from './presets';
import { diskFiles, FileError, type Files } from './files';
import { readSkill, readSkillFolder } from './skill-files';

export interface SkillChoice {
  /** Preset names and paths. */
  readonly skills: readonly string[];
  readonly folders: readonly string[];
}

/** In the order given, except that `rules` is last. */
export async function loadSkills(
  { skills, folders }: SkillChoice,
  warn: (message: string) => void,
  files: Files = diskFiles,
): Promise<Skill[]> {
  const named = [...new Set(skills)];
  const reading = [
    ...named.filter((name) => name !== RULES_SKILL.name).map(async (name) => [await find(name, files)]),
    ...folders.map((folder) => readSkillFolder(folder, files)),
  ];
  const texts = (
    await Promise.all(reading).catch((error: unknown) => {
      throw error instanceof FileError ? new ReviewError('skills_invalid', error.message) : error;
    })
  ).flat();

  const sources = new Map<string, string>([[RULES_SKILL.name, 'the built-in rules']]);
  const loaded = texts.map((text) => {
    const skill = parseSkill(text, warn);
    const other = sources.get(skill.name);
    if (other !== undefined) {
      const name = JSON.stringify(skill.name);
      throw new ReviewError('usage', `${text.source} and ${other} are both named ${name}; rename or drop one`);
    }
    sources.set(skill.name, text.source);
    return skill;
  });
  return named.includes(RULES_SKILL.name) ? [...loaded, RULES_SKILL] : loaded;
}

async function find(nameOrPath: string, files: Files) {
  const text = PRESETS.get(nameOrPath);
  if (text !== undefined) return { source: `the preset ${nameOrPath}`, defaultName: nameOrPath, text };
  if (/[./\\]/.test(nameOrPath) || (await files.kindOf(nameOrPath))) return readSkill(nameOrPath, files);
  const presets = [...PRESETS.keys(), RULES_SKILL.name].join(', ');
  const problem = `there is no skill ${JSON.stringify(nameOrPath)}; give a file's path, or a preset: ${presets}`;
  throw new ReviewError('skills_invalid', problem);
}
