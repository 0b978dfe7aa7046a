import { basename, join, sep } from 'node:path';
import { readYamlAsGiven, showPath, type ModelSkill } from '@pragent/domain';
import { FileError, type Files } from './files';
import { plainText, yamlSource, type Warn } from './parse-skill';
import { FOLDER_FILE, isYaml, readSkill, type SkillFile } from './skill-files';

/**
 * `named` is a folder that the operator gives, which may hold other YAML, as a mounted ConfigMap does.
 * `discovered` is one that exists for skills alone, where a README is not one and a stray folder stops nothing.
 */
type FolderKind = 'named' | 'discovered';

async function hasPrompt(path: string, files: Files): Promise<boolean> {
  const text = await files.read(path);
  // Another tool's file need not even parse.
  if (!/\bprompt["']?\s*:/.test(text)) return false;
  const source = showPath(path);
  const data = readYamlAsGiven(yamlSource(source, plainText({ source, text })));
  return typeof data === 'object' && data !== null && 'prompt' in data;
}

/** Its skills, by file name. Links count and dot entries do not, as a ConfigMap needs. */
export async function readSkillFolder(
  folder: string,
  kind: FolderKind,
  files: Files,
  warn: Warn,
): Promise<ModelSkill[]> {
  const paths = (await files.list(folder)).filter((name) => !name.startsWith('.')).map((name) => join(folder, name));

  // Analyzers go first, since the files and folders that hold their prompts are not skills.
  const analyzers = new Map<string, SkillFile>();
  for (const path of paths.filter(isYaml)) {
    if (kind === 'discovered' || (await hasPrompt(path, files)))
      analyzers.set(path, await readSkill(path, files, warn));
  }
  const prompts = [...analyzers.values()].flatMap(({ promptPath }) => promptPath ?? []);

  async function readEntry(path: string): Promise<SkillFile | undefined> {
    if (isYaml(path)) return analyzers.get(path);
    if (prompts.includes(path) || prompts.includes(join(path, FOLDER_FILE))) return undefined;
    if (kind === 'discovered' && /^readme\.md$/i.test(basename(path))) return undefined;
    const entry = await files.kindOf(path);
    if (entry === 'file' && !/\.md$/i.test(path)) return undefined;
    if (entry !== 'folder' || (await files.kindOf(join(path, FOLDER_FILE)))) return readSkill(path, files, warn);

    if (prompts.some((prompt) => prompt.startsWith(path + sep))) return undefined;
    if (kind === 'named') throw new FileError(path, `has no ${FOLDER_FILE}; add one, or move the folder elsewhere`);
    warn(`${showPath(path)} has no ${FOLDER_FILE}, so it is not a skill.`);
    return undefined;
  }

  const skills: ModelSkill[] = [];
  for (const path of paths) {
    const file = await readEntry(path);
    if (file) skills.push(file.skill);
  }
  return skills;
}
