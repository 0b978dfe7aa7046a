import { HOW_TO_SET_A_MODEL, ReviewError, RULES_SKILL, type Skill, type SkillSet } from '@pragent/domain';
import { hasModel } from './operator';
import { warnerOf, type Runtime } from './runtime';
import { catalogueRoster, namedRoster, type Roster, type RosterEntry } from './skill-roster';
import { namesSkills, type SkillSources } from './skill-sources';

export { listSkills } from './list-skills';
export { namesSkills, type Roster, type RosterEntry, type SkillSources };

const RULES_ALONE: Roster = {
  entries: [{ skill: RULES_SKILL, required: undefined, disabledBy: undefined }],
  notes: [],
};

const marked = ({ skill, required }: RosterEntry): Skill =>
  skill.kind === 'model' && required ? { ...skill, required } : skill;

async function rosterFor(sources: SkillSources, runtime: Runtime): Promise<Roster> {
  if (namesSkills(sources.named)) return namedRoster(sources, runtime);
  const { required, disabled } = sources.layered.policy.skills;
  // Without a model, the catalogue serves only to check those names.
  const needsCatalogue = hasModel(runtime.operator) || required.length + disabled.length > 0;
  return needsCatalogue ? catalogueRoster(sources, runtime) : RULES_ALONE;
}

/** The skills that were named and those that the org policy requires, else all that a tier may choose from. */
export async function chooseSkills(sources: SkillSources, runtime: Runtime): Promise<SkillSet & { notes: string[] }> {
  const named = namesSkills(sources.named);
  const roster = await rosterFor(sources, runtime);
  const skills = roster.entries.filter(({ disabledBy }) => disabledBy === undefined).map(marked);
  const notes = [...roster.notes];
  if (hasModel(runtime.operator)) return { skills, named, notes };

  const required = skills.find((skill) => skill.kind === 'model' && skill.required);
  if (required) {
    throw new ReviewError('usage', `the required skill ${required.name} needs a model; ${HOW_TO_SET_A_MODEL}`);
  }
  if (named) return { skills, named, notes };
  if (!skills.includes(RULES_SKILL)) {
    throw new ReviewError(
      'usage',
      `rules is disabled and there is no model, so nothing can run; ${HOW_TO_SET_A_MODEL}`,
    );
  }
  warnerOf(runtime)(`No model is configured, so only the built-in rules run. For a review, ${HOW_TO_SET_A_MODEL}.`);
  return { skills: [RULES_SKILL], named, notes };
}
