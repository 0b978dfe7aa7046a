import { firstSet, ReviewError, RULES_SKILL, type Environment, type Skill } from '@pragent/domain';
import { loadSkills, type SkillChoice } from '@pragent/skills';
import { HOW_TO_SET_A_MODEL } from './reviewer';
import type { RunSettings } from './settings';

const PIPELINE_VARIABLES = ['GITHUB_ACTIONS', 'GITEA_ACTIONS', 'GITLAB_CI', 'CI_FORGE_URL', 'DRONE', 'JENKINS_URL'];

/** The skills that were named, else the default ones. */
export async function chooseSkills(
  named: SkillChoice,
  { connection }: RunSettings,
  env: Environment,
  warn: (message: string) => void,
): Promise<{ skills: Skill[]; tierReason: string }> {
  if (named.skills.length + named.folders.length > 0) {
    return { skills: await loadSkills(named, warn), tierReason: 'the skills were named' };
  }
  if (connection) {
    const skills = await loadSkills({ skills: ['code-review', RULES_SKILL.name], folders: [] }, warn);
    return { skills, tierReason: 'the default skills' };
  }
  // In a pipeline, a secret that was never defined must not quietly turn the review off.
  if (firstSet(env, ...PIPELINE_VARIABLES)) {
    throw new ReviewError(
      'usage',
      `no model is configured in this CI job; ${HOW_TO_SET_A_MODEL}, or pass --skill rules`,
    );
  }
  warn(`No model is configured, so only the built-in rules run. For a review, ${HOW_TO_SET_A_MODEL}.`);
  return { skills: [RULES_SKILL], tierReason: 'no model is configured' };
}
