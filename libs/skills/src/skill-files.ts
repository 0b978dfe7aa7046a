import { basename, dirname, join, parse, resolve } from 'node:path';
import { showPath } from '@pragent/domain';
import { FileError, type Files } from './files';
import type { SkillText } from './parse-skill';

const FOLDER_FILE = 'SKILL.md';

/** A Markdown file, or a folder with a `SKILL.md`. */
export async function readSkill(path: string, files: Files): Promise<SkillText> {
  if ((await files.kindOf(path)) === 'folder') {
    if (await files.kindOf(join(path, FOLDER_FILE))) return readSkill(join(path, FOLDER_FILE), files);
    throw new FileError(path, `has no ${FOLDER_FILE}; add one, or pass a folder of skills to --skills-dir`);
  }
  return {
    source: showPath(path),
    defaultName: basename(path) === FOLDER_FILE ? basename(dirname(resolve(path))) : parse(path).name,
    text: await files.read(path),
  };
}

/** Its `*.md` files and `<name>/SKILL.md` folders, by name. Links count and dot entries do not, as a ConfigMap needs. */
export async function readSkillFolder(folder: string, files: Files): Promise<SkillText[]> {
  const names = (await files.list(folder)).filter((name) => !name.startsWith('.'));
  const skills: SkillText[] = [];
  for (const path of names.map((name) => join(folder, name))) {
    if (/\.md$/i.test(path) || (await files.kindOf(path)) !== 'file') skills.push(await readSkill(path, files));
  }
  if (skills.length === 0) throw new FileError(folder, `holds no skill; add NAME.md or NAME/${FOLDER_FILE}`);
  return skills;
}
