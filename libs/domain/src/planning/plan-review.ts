import type { Change } from '../change/change';
import { selectFiles, type Selection } from '../change/skip-rules';
import type { Policy } from '../config/policy';
import type { Harness, ModelFacts } from '../ports/harness';
import type { Failure } from '../review/review';
import type { ModelSkill, Skill } from '../skills/skill';
import { planBatches, type Batch } from './plan-batches';
import { batchTokens } from './tokens';

/** A model, and the harness that reaches it. */
export interface Model extends ModelFacts {
  readonly name: string;
  readonly harness: Harness;
}

export interface SkillPlan extends Selection {
  readonly skill: ModelSkill;
  readonly model: Model;
  readonly batches: readonly Batch[];
  /** Files that no batch can hold. */
  readonly failures: readonly Failure[];
}

export interface Plan {
  readonly skills: readonly SkillPlan[];
  /** Absent when skills were named without `rules`. */
  readonly rules?: Selection;
}

export function planReview(change: Change, skills: readonly Skill[], model: Model | undefined, policy: Policy): Plan {
  const planSkill = (skill: ModelSkill): SkillPlan => {
    if (!model) throw new Error(`The skill ${skill.name} was chosen without a model.`);
    const selection = selectFiles(skill, change, policy);
    return { skill, model, ...selection, ...planBatches(selection.files, change, batchTokens(model.contextWindow)) };
  };
  const rules = skills.find(({ kind }) => kind === 'rules');
  return {
    skills: skills.filter((skill) => skill.kind === 'model').map(planSkill),
    rules: rules && selectFiles(rules, change, policy),
  };
}

export const needsCrossBatchRun = ({ skill, batches }: SkillPlan): boolean => skill.crossBatch && batches.length > 1;
