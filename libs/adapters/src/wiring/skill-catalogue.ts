import { resolve } from 'node:path';
import { matcherFor, ORG_LAYER, ReviewError, RULES_SKILL, type ModelSkill, type Skill } from '@pragent/domain';
import {
  didYouMean,
  discoverSkills,
  diskFiles,
  loadPackage,
  loadPresets,
  loadSkills,
  looksLikePath,
} from '@pragent/skills';
import { warnerOf, type Runtime } from './runtime';
import { findPackage } from './skill-packages';
import type { SkillSources } from './skill-sources';

export type Surroundings = Pick<Runtime, 'env' | 'observe'>;

/** What the organisation itself supplies. Nothing of a repository's is in it. */
export interface OrgSkills {
  readonly presets: readonly ModelSkill[];
  readonly packages: ReadonlyMap<string, readonly ModelSkill[]>;
  /** By the name or path under which its policy requires them. */
  readonly required: ReadonlyMap<string, Skill>;
}

export function unknownSkill(where: string, name: string, known: readonly string[], among = ''): ReviewError {
  const fix = didYouMean(name, known) ?? `choose from ${[...new Set(known)].join(', ')}`;
  return new ReviewError('skills_invalid', `${where}: there is no skill ${JSON.stringify(name)}${among}; ${fix}`);
}

const anyOf = (patterns: readonly string[]) => matcherFor(patterns, { ignoreCase: true });

async function readPackage(name: string, namedBy: string, sources: SkillSources, around: Surroundings) {
  const root = await findPackage(name, namedBy, sources, around.env);
  const files = { ...sources.operatorFiles, linkTarget: diskFiles.linkTarget };
  const isSensitive = anyOf(sources.layered.orgPolicy.sensitive_paths);
  return loadPackage(name, { files, root, isSensitive }, warnerOf(around));
}

export async function readOrgSkills(sources: SkillSources, around: Surroundings): Promise<OrgSkills> {
  const { org, layered, operatorFiles } = sources;
  const warn = warnerOf(around);
  const presets = loadPresets(warn);
  const packages = new Map<string, ModelSkill[]>();
  for (const name of new Set(layered.orgPolicy.skills.packages)) {
    packages.set(name, await readPackage(name, ORG_LAYER, sources, around));
  }

  const offered = [...presets, ...[...packages.values()].flat(), RULES_SKILL];
  const required = new Map<string, Skill>();
  for (const entry of layered.orgPolicy.skills.required) {
    const byName = offered.findLast(({ name }) => name === entry);
    const [skill] =
      !byName && org && looksLikePath(entry)
        ? await loadSkills({ skills: [resolve(org.folder, entry)], folders: [] }, warn, operatorFiles)
        : [byName];
    if (!skill) {
      const names = offered.map(({ name }) => name);
      throw unknownSkill(`${ORG_LAYER}: skills.required`, entry, names, " among the presets and the policy's packages");
    }
    required.set(entry, skill);
  }
  return { presets, packages, required };
}

/** Presets, then packages, then the repository's own. A name may come more than once. */
export async function readCatalogue(
  org: OrgSkills,
  sources: SkillSources,
  around: Surroundings,
): Promise<ModelSkill[]> {
  const { repository, layered } = sources;
  const namedBy = layered.origins['skills.packages'] ?? ORG_LAYER;
  const skills = [...org.presets];
  for (const name of new Set(layered.policy.skills.packages)) {
    skills.push(...(org.packages.get(name) ?? (await readPackage(name, namedBy, sources, around))));
  }
  if (!repository) return skills;
  // A repository that shortens the list must not open those files to its own skills.
  const isSensitive = anyOf([...layered.orgPolicy.sensitive_paths, ...layered.policy.sensitive_paths]);
  return [...skills, ...(await discoverSkills({ ...repository, isSensitive }, warnerOf(around)))];
}
