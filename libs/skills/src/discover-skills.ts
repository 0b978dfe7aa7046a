import { join } from 'node:path';
import { showPath, type ModelSkill } from '@pragent/domain';
import { confine, type Enclosure } from './confine';
import { FileError, type Files } from './files';
import { asSkillError, refuseNamesakes } from './load-skills';
import { invalid, type Warn } from './parse-skill';
import { readSkillFolder } from './skill-folders';

const REPOSITORY_FOLDERS = ['.pragent/skills', '.pragent/analyzers'];
const PACKAGE_FOLDER = 'skills';

async function readIfThere(folder: string, files: Files, warn: Warn): Promise<ModelSkill[]> {
  const kind = await files.kindOf(folder);
  if (kind === 'file') throw new FileError(folder, 'is a file or a submodule; make it an ordinary folder of skills');
  return kind ? refuseNamesakes(await readSkillFolder(folder, 'discovered', files, warn)) : [];
}

/** Those of `.pragent/skills/`, then those of `.pragent/analyzers/`. A name may be in both. */
export async function discoverSkills(repository: Enclosure, warn: Warn): Promise<ModelSkill[]> {
  const files = confine(repository, 'the repository');
  const skills: ModelSkill[] = [];
  if (!(await files.kindOf('.pragent').catch(asSkillError))) return skills;
  for (const folder of REPOSITORY_FOLDERS) skills.push(...(await readIfThere(folder, files, warn).catch(asSkillError)));
  return skills;
}

/** Only text is read, so nothing in the package runs. */
export async function loadPackage(name: string, installed: Enclosure, warn: Warn): Promise<ModelSkill[]> {
  const files = confine(installed, 'its package', `${name}/`);
  const skills = await readIfThere(join(name, PACKAGE_FOLDER), files, warn).catch(asSkillError);
  if (skills.length > 0) return skills;
  const fix = `put them in its ${PACKAGE_FOLDER}/ folder, or remove it from skills.packages`;
  throw invalid(showPath(installed.root), `has no skills; ${fix}`);
}
