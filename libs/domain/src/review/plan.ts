import { batchTokens, type Batch } from '../model/batch';
import type { ChangedFile } from '../model/change';
import type { LayeredPolicy } from '../model/config/layers';
import type { Policy } from '../model/config/policy';
import { ReviewError } from '../model/errors';
import { NO_HISTORY, type Memory } from '../model/history';
import type { Failure, Tier } from '../model/review';
import type { ModelSkill, Skill } from '../model/skill';
import { digest } from '../model/text';
import type { Model } from '../ports/harness';
import type { ReviewInputs, Survey } from './inputs';
import { planBatches } from './plan-batches';
import { selectFiles, type Selection } from './skip-rules';

/** `files` are those left to review. */
export interface Assignment extends Selection {
  readonly carried: readonly ChangedFile[];
  readonly setupId: string;
  readonly memory: Memory;
}

export interface SkillPlan extends Assignment {
  readonly skill: ModelSkill;
  readonly model: Model;
  /** The policy that binds this skill. */
  readonly policy: Policy;
  /** In order of risk. */
  readonly batches: readonly Batch[];
  /** Files that no batch can hold. */
  readonly failures: readonly Failure[];
  /** A specialist on an oversized change. It runs after the others, as far as time and money last. */
  readonly isExtra: boolean;
}

export interface Plan {
  readonly skills: readonly SkillPlan[];
  /** Absent when skills were named without `rules`. */
  readonly rules?: Assignment;
}

const policyFor = (skill: Skill, { policy, orgPolicy }: LayeredPolicy): Policy =>
  skill.kind === 'model' && skill.required === 'locked' ? orgPolicy : policy;

export function planReview({ change, instructions, profile }: Survey, tier: Tier | null, inputs: ReviewInputs): Plan {
  const { layered, history = NO_HISTORY, version } = inputs;
  const skills = skillsFor(tier, inputs);
  const names = skills.map(({ name }) => name);
  // Raising a ceiling to finish a partial review must not throw away the part that was paid for.
  const rules = {
    ...layered.policy,
    max_cost_usd: 0,
    max_pr_cost_usd: 0,
    tiers: { ...layered.policy.tiers, force: 0 },
  };

  function assign(skill: Skill, model?: Model): Assignment {
    const wording = { ...skill, source: undefined };
    const setupId = digest(wording, model?.name, rules, instructions, profile, version).slice(0, 16);
    const memory = history.recall({ skill: skill.name, setupId, skills: names, change });
    const { files, skipped } = selectFiles(skill, change, policyFor(skill, layered));
    const carried = new Set(files.filter(memory.carries));
    return { files: files.filter((file) => !carried.has(file)), carried: [...carried], skipped, setupId, memory };
  }

  function planSkill(skill: ModelSkill): SkillPlan {
    const model = modelFor(skill, tier, inputs);
    const assignment = assign(skill, model);
    return {
      ...assignment,
      ...planBatches(assignment.files, change, batchTokens(model.contextWindow)),
      skill,
      model,
      policy: policyFor(skill, layered),
      isExtra: tier === 'oversized' && !skill.required && skill.tiers.includes('full') && !skill.tiers.includes('lite'),
    };
  }

  return {
    skills: skills.filter((skill) => skill.kind === 'model').map(planSkill),
    rules: skills.filter(({ kind }) => kind === 'rules').map((skill) => assign(skill))[0],
  };
}

export const needsCrossBatchRun = ({ skill, batches }: SkillPlan): boolean => skill.crossBatch && batches.length > 1;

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
