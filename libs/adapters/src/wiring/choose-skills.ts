import { HOW_TO_SET_A_MODEL, RULES_SKILL, type LayeredPolicy, type SkillSet } from '@pragent/domain';
import { loadSkills, type Files, type SkillChoice } from '@pragent/skills';
import type { OrgPolicy } from './operator';
import { warnerOf, type Runtime } from './runtime';

export interface SkillSources {
  readonly named: SkillChoice;
  readonly layered: LayeredPolicy;
  readonly org: OrgPolicy | undefined;
  /** Reads the paths that the operator gives. */
  readonly operatorFiles: Files;
  /** The repository's trusted files, and the path of its root among them. Absent when nothing may be discovered. */
  readonly repository?: { readonly files: Files; readonly root: string };
}

export const namesSkills = ({ skills, folders }: SkillChoice): boolean => skills.length + folders.length > 0;

/** The skills that were named, else all that a tier may choose from. */
export async function chooseSkills({ named, operatorFiles }: SkillSources, runtime: Runtime): Promise<SkillSet> {
  const warn = warnerOf(runtime);
  if (namesSkills(named)) return { skills: await loadSkills(named, warn, operatorFiles), named: true };
  if (!runtime.operator.connection) {
    warn(`No model is configured, so only the built-in rules run. For a review, ${HOW_TO_SET_A_MODEL}.`);
    return { skills: [RULES_SKILL], named: false };
  }
  return { skills: await loadSkills({ skills: ['code-review', RULES_SKILL.name], folders: [] }, warn), named: false };
}
