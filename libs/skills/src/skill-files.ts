import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { LIMITS, megabytes, ReviewError, showPath } from '@pragent/domain';
import type { SkillText } from './parse-skill';

const FOLDER_FILE = 'SKILL.md';

const invalid = (path: string, problem: string) => new ReviewError('skills_invalid', `${showPath(path)} ${problem}`);

const unreadable =
  (path: string) =>
  (error: unknown): never => {
    const { code = 'unknown error' } = error as NodeJS.ErrnoException;
    throw invalid(path, code === 'ENOENT' ? 'does not exist; check the path' : `cannot be read (${code}); check it`);
  };

export const exists = (path: string): Promise<boolean> =>
  stat(path).then(
    () => true,
    () => false,
  );

/** A Markdown file, or a folder with a `SKILL.md`. */
export async function readSkill(path: string): Promise<SkillText> {
  const stats = await stat(path).catch(unreadable(path));
  if (stats.isDirectory()) {
    if (await exists(join(path, FOLDER_FILE))) return readSkill(join(path, FOLDER_FILE));
    throw invalid(path, `has no ${FOLDER_FILE}; add one, or pass a folder of skills to --skills-dir`);
  }
  if (!stats.isFile()) throw invalid(path, 'is not an ordinary file; save the skill as one');
  if (stats.size > LIMITS.ruleFileBytes) {
    throw invalid(path, `is over the limit of ${megabytes(LIMITS.ruleFileBytes)} for a skill; shorten it`);
  }
  return {
    source: showPath(path),
    defaultName: basename(path) === FOLDER_FILE ? basename(dirname(resolve(path))) : parse(path).name,
    text: legacyHookDecode(await readFile(path).catch(unreadable(path))),
  };
}

/** Its `*.md` files and `<name>/SKILL.md` folders, by name. Links count and dot entries do not, as a ConfigMap needs. */
export async function readSkillFolder(folder: string): Promise<SkillText[]> {
  const names = (await readdir(folder).catch(unreadable(folder))).filter((name) => !name.startsWith('.')).sort();
  const skills: SkillText[] = [];
  for (const path of names.map((name) => join(folder, name))) {
    const isSkill = /\.md$/i.test(path) || (await stat(path).catch(unreadable(path))).isDirectory();
    if (isSkill) skills.push(await readSkill(path));
  }
  if (skills.length === 0) throw invalid(folder, `holds no skill; add NAME.md or NAME/${FOLDER_FILE}`);
  return skills;
}
