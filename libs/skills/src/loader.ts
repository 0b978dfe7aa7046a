import { join } from 'node:path';
import {
  didYouMean,
  FileError,
  looksLikePath,
  memoize,
  originOf,
  PRESET_SOURCE,
  ReviewError,
  RULES_SKILL,
  showPath,
  type Files,
  type ModelSkill,
  type Skill,
  type SkillChoice,
  type SkillFolder,
  type SkillLoader,
  type SkillLoaderOptions,
} from '@pragent/domain';
import { confine } from './confine';
import { invalid, parseMarkdown, skillOf, type SkillParser } from './parse-skill';
import codeQuality from './presets/code-quality.md';
import codeReview from './presets/code-review.md';
import docsConsistency from './presets/docs-consistency.md';
import performance from './presets/performance.md';
import security from './presets/security.md';
import tests from './presets/tests.md';
import { FOLDER_FILE, readSkill, readSkillFolder } from './skill-files';
import { skillKeys } from './skill-keys';

/** Embedded at build time, and read like any other skill. */
const PRESETS: ReadonlyMap<string, string> = new Map([
  ['code-review', codeReview],
  ['security', security],
  ['code-quality', codeQuality],
  ['docs-consistency', docsConsistency],
  ['performance', performance],
  ['tests', tests],
]);

/** A preset is parsed once, so a warning would reach only the first review. */
function refusePreset(warning: string): never {
  throw new ReviewError('internal', warning);
}

/** What depends on nothing but the tools' names, and costs more than the rest of choosing a review's skills. */
const builtInFor = memoize((toolNames: string) => {
  const schema = skillKeys(JSON.parse(toolNames) as string[]);
  const parse = (source: string, text = '') => parseMarkdown({ source, text }, { schema, warn: refusePreset });
  return { schema, preset: memoize((name: string) => skillOf(parse(name, PRESETS.get(name)), PRESET_SOURCE, name)) };
});

interface PresetParser extends SkillParser {
  readonly preset: (name: string) => ModelSkill;
}

export function skillLoader({ toolNames, warn }: SkillLoaderOptions): SkillLoader {
  const parser = { ...builtInFor(JSON.stringify(toolNames)), warn };
  return {
    presets: () => [...PRESETS.keys()].map(parser.preset),
    named: (choice, files) => loadSkills(choice, parser, files),
    inRepository: (repository) => discoverSkills(repository, parser),
    inPackage: (name, installed) => loadPackage(name, installed, parser),
  };
}

function asSkillError(error: unknown): never {
  throw error instanceof FileError ? new ReviewError('skills_invalid', error.message) : error;
}

function refuseNamesakes(skills: ModelSkill[]): ModelSkill[] {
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

async function loadSkills({ skills, folders }: SkillChoice, parser: PresetParser, files: Files): Promise<Skill[]> {
  const named = [...new Set(skills)];
  const reading = [
    ...named.filter((name) => name !== RULES_SKILL.name).map(async (name) => [await find(name, files, parser)]),
    ...folders.map((folder) => readNamedFolder(folder, files, parser)),
  ];
  const loaded = refuseNamesakes((await Promise.all(reading).catch(asSkillError)).flat());
  return named.includes(RULES_SKILL.name) ? [...loaded, RULES_SKILL] : loaded;
}

async function readNamedFolder(folder: string, files: Files, parser: SkillParser): Promise<ModelSkill[]> {
  const skills = await readSkillFolder(folder, 'named', files, parser);
  if (skills.length > 0) return skills;
  throw new FileError(folder, `holds no skill; add NAME.md, NAME/${FOLDER_FILE} or a NAME.yml with a prompt`);
}

async function find(nameOrPath: string, files: Files, parser: PresetParser): Promise<ModelSkill> {
  if (PRESETS.has(nameOrPath)) return parser.preset(nameOrPath);
  if (looksLikePath(nameOrPath) || (await files.kindOf(nameOrPath))) {
    return (await readSkill(nameOrPath, files, parser)).skill;
  }
  const presets = [...PRESETS.keys(), RULES_SKILL.name];
  const hint = didYouMean(nameOrPath, presets);
  const fix = `give a file's path, or a preset: ${presets.join(', ')}${hint ? ` (${hint})` : ''}`;
  throw new ReviewError('skills_invalid', `there is no skill ${JSON.stringify(nameOrPath)}; ${fix}`);
}

const REPOSITORY_FOLDERS = ['.pragent/skills', '.pragent/analyzers'];
const PACKAGE_FOLDER = 'skills';

async function readIfThere(folder: string, files: Files, parser: SkillParser): Promise<ModelSkill[]> {
  const kind = await files.kindOf(folder);
  if (kind === 'file') throw new FileError(folder, 'is a file or a submodule; make it an ordinary folder of skills');
  return kind ? refuseNamesakes(await readSkillFolder(folder, 'discovered', files, parser)) : [];
}

async function discoverSkills(repository: SkillFolder, parser: SkillParser): Promise<ModelSkill[]> {
  const files = confine(repository, 'the repository');
  const skills: ModelSkill[] = [];
  if (!(await files.kindOf('.pragent').catch(asSkillError))) return skills;
  for (const folder of REPOSITORY_FOLDERS)
    skills.push(...(await readIfThere(folder, files, parser).catch(asSkillError)));
  return skills;
}

async function loadPackage(name: string, installed: SkillFolder, parser: SkillParser): Promise<ModelSkill[]> {
  const files = confine(installed, 'its package', `${name}/`);
  const skills = await readIfThere(join(name, PACKAGE_FOLDER), files, parser).catch(asSkillError);
  if (skills.length > 0) return skills;
  const fix = `put them in its ${PACKAGE_FOLDER}/ folder, or remove it from skills.packages`;
  throw invalid(showPath(installed.root), `has no skills; ${fix}`);
}
