import { isDeepStrictEqual } from 'node:util';
import { ReviewError, RULES_SKILL, type LayeredPolicy, type ModelSkill, type Skill } from '@pragent/domain';
import { loadSkills, looksLikePath, originOf } from '@pragent/skills';
import { warnerOf } from './runtime';
import { readCatalogue, readOrgSkills, unknownSkill, type OrgSkills, type Surroundings } from './skill-catalogue';
import type { SkillSources } from './skill-sources';

export interface RosterEntry {
  readonly skill: Skill;
  readonly required: ModelSkill['required'];
  /** The layer that disables it. */
  readonly disabledBy: string | undefined;
}

/** Skills under the policy, one for each name, with `rules` last. */
export interface Roster {
  readonly entries: readonly RosterEntry[];
  /** One for each attempt to replace or disable a required skill. */
  readonly notes: readonly string[];
}

const sameWording = (a: Skill, b: Skill) => isDeepStrictEqual({ ...a, source: '' }, { ...b, source: '' });

/** Unless the list is locked, a repository may write a list of its own without them. */
const stillRequired = (org: OrgSkills, { policy: { skills } }: LayeredPolicy): Skill[] =>
  [...org.required].flatMap(([entry, skill]) =>
    skills.required.includes(entry) || skills.required.includes(skill.name) ? [skill] : [],
  );

const suppliedBy = (org: OrgSkills): Skill[] => [...org.presets, ...[...org.packages.values()].flat()];

/** A later skill replaces an earlier one of its name, and those that the organisation requires come last of all. */
function oneForEachName(offered: readonly Skill[], fromOrg: readonly Skill[]): Skill[] {
  const byName = new Map([...offered, ...fromOrg].map((skill) => [skill.name, skill]));
  return [...byName.values()].sort((a, b) => Number(a.kind === 'rules') - Number(b.kind === 'rules'));
}

function replacementNotes(rivals: readonly Skill[], fromOrg: readonly Skill[]): string[] {
  return rivals
    .filter((skill) => skill.kind === 'model')
    .filter((skill) => fromOrg.some((own) => own.name === skill.name && !sameWording(own, skill)))
    .map(
      (skill) => `The org policy requires ${skill.name} in its own wording, so ${originOf(skill)} did not replace it.`,
    );
}

function underPolicy(
  skills: readonly Skill[],
  required: readonly string[],
  disabled: readonly string[],
  { isLocked, origins }: LayeredPolicy,
): Roster {
  const level = isLocked('skills.required') ? 'locked' : 'yes';
  const disabler = origins['skills.disabled'] ?? '';
  const entries = skills.map((skill): RosterEntry => {
    const isRequired = required.includes(skill.name);
    const isDisabled = disabled.includes(skill.name) && !(isRequired && level === 'locked');
    return { skill, required: isRequired ? level : undefined, disabledBy: isDisabled ? disabler : undefined };
  });
  const notes = skills
    .filter(({ name }) => required.includes(name) && disabled.includes(name))
    .map(({ name }) =>
      level === 'locked'
        ? `The org policy locks ${name} as a required skill, so ${disabler} did not disable it.`
        : `The skill ${name} is required but not locked, and ${disabler} disabled it.`,
    );
  return { entries, notes };
}

function checkNames(key: string, names: readonly string[], known: readonly string[], { origins }: LayeredPolicy): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const where = `${origins[key] ?? ''}: ${key}`;
  if (!looksLikePath(unknown)) throw unknownSkill(where, unknown, known);
  const fix =
    'give the name of a preset, or of a skill in .pragent/ or a package; only the org policy can require a path';
  throw new ReviewError('skills_invalid', `${where}: ${JSON.stringify(unknown)} is not a skill's name; ${fix}`);
}

/** All that a tier may choose from, and those that are disabled. */
export async function catalogueRoster(sources: SkillSources, around: Surroundings): Promise<Roster> {
  const { layered } = sources;
  const { required, disabled } = layered.policy.skills;
  const org = await readOrgSkills(sources, around);
  const catalogue = await readCatalogue(org, sources, around);
  const fromOrg = stillRequired(org, layered);
  const skills = oneForEachName([...catalogue, RULES_SKILL], fromOrg);

  const names = skills.map(({ name }) => name);
  const supplied = suppliedBy(org);
  const requiredNames = required.map((entry) => org.required.get(entry)?.name ?? entry);
  checkNames('skills.required', requiredNames, names, layered);
  // The organisation may disable a skill of a package that this repository has dropped.
  checkNames('skills.disabled', disabled, [...names, ...supplied.map(({ name }) => name)], layered);

  const { entries, notes } = underPolicy(skills, requiredNames, disabled, layered);
  const rivals = catalogue.filter((skill) => !supplied.includes(skill));
  return { entries, notes: [...replacementNotes(rivals, fromOrg), ...notes] };
}

/** The skills that were named, which nothing disables, and those that the organisation requires. */
export async function namedRoster(sources: SkillSources, around: Surroundings): Promise<Roster> {
  const { layered, operatorFiles } = sources;
  const named = await loadSkills(sources.named, warnerOf(around), operatorFiles);
  const requiresAny = layered.orgPolicy.skills.required.length > 0;
  const fromOrg = requiresAny ? stillRequired(await readOrgSkills(sources, around), layered) : [];

  const required = fromOrg.map(({ name }) => name);
  const disabled = layered.policy.skills.disabled.filter((name) => !named.some((skill) => skill.name === name));
  const { entries, notes } = underPolicy(oneForEachName(named, fromOrg), required, disabled, layered);
  return { entries, notes: [...replacementNotes(named, fromOrg), ...notes] };
}
