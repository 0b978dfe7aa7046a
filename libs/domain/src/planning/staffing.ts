import type { Policy } from '../config/policy';
import { ReviewError } from '../errors';
import type { ReviewInputs } from '../review/inputs';
import type { Tier } from '../review/review';
import type { ModelSkill, Skill } from '../skills/skill';
import type { Model } from './plan-review';

export const MODEL_FLAG = '--model';
export const HOW_TO_SET_A_MODEL = 'set ANTHROPIC_API_KEY or OPENAI_API_KEY, or PRAGENT_BASE_URL and PRAGENT_MODEL';

type Staffing = Pick<ReviewInputs, 'skills' | 'layered' | 'models'>;
type Use = keyof Policy['models'];

export function skillsFor(tier: Tier | null, { skills: { skills, named }, layered }: Staffing): Skill[] {
  const isSkipped = layered.policy.tiers.force === 'skip';
  return skills.filter(
    (skill) =>
      named ||
      skill.kind === 'rules' ||
      skill.required === 'locked' ||
      (!isSkipped && (skill.required !== undefined || (tier !== null && skill.tiers.includes(tier)))),
  );
}

/** The skill's own choice, unless the operator has insisted on the tier's. */
export function modelFor(skill: ModelSkill, tier: Tier | null, staffing: Staffing): Model {
  const { policy, origins, isLocked } = staffing.layered;
  const asked = tier ?? policy.tiers.force;
  const use = asked === 'full' || asked === 'oversized' ? asked : 'lite';
  const key = `models.${use}`;
  const isPinned = origins[key] === MODEL_FLAG || (isLocked(key) && skill.required !== 'locked');
  return modelToUse(use, staffing, `the skill ${skill.name}`, isPinned ? undefined : skill.models[use]);
}

export function modelToUse(use: Use, { layered, models }: Omit<Staffing, 'skills'>, user: string, own?: string): Model {
  if (!models) throw new ReviewError('usage', `${user} needs a model; ${HOW_TO_SET_A_MODEL}`);
  const { lite, full } = layered.policy.models;
  const name = own ?? layered.policy.models[use] ?? (use === 'oversized' ? (full ?? lite) : (lite ?? full));
  if (name === undefined) {
    throw new ReviewError(
      'usage',
      'this provider has no default model, as only Anthropic and OpenAI do; set PRAGENT_MODEL',
    );
  }
  return models(name);
}
