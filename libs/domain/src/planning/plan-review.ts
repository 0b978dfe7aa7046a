import type { ChangedFile } from '../change/changed-file';
import { selectFiles, type Selection } from '../change/skip-rules';
import type { LayeredPolicy } from '../config/layers';
import type { Policy } from '../config/policy';
import { NO_HISTORY, type Memory } from '../history/history';
import type { Harness, ModelFacts } from '../ports/harness';
import type { ReviewInputs, Survey } from '../review/inputs';
import type { Failure, Tier } from '../review/review';
import type { ModelSkill, Skill } from '../skills/skill';
import { digest } from '../text/digest';
import { planBatches, type Batch } from './plan-batches';
import { modelFor, skillsFor } from './staffing';
import { batchTokens } from './tokens';

/** A model, and the harness that reaches it. */
export interface Model extends ModelFacts {
  readonly name: string;
  readonly harness: Harness;
}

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
