import { readChange, type Change } from '../change/change';
import { findInstructions, type Instructions } from '../change/instructions';
import type { Policy } from '../config/policy';
import { planReview, type Model, type Plan } from '../planning/plan-review';
import type { Repository, Tree } from '../ports/repository';
import type { Skill } from '../skills/skill';
import type { ReviewObserver } from './events';

export interface ReviewInputs {
  readonly repository: Repository;
  readonly policy: Policy;
  readonly skills: readonly Skill[];
  /** Absent when only `rules` runs. */
  readonly model?: Model;
  /** Where the project's instructions are read from. It must be a source that the caller trusts. */
  readonly trustedFiles: Pick<Tree, 'read'>;
  readonly observe: ReviewObserver;
}

export interface Prepared {
  readonly change: Change;
  readonly instructions: Instructions | undefined;
  readonly plan: Plan;
}

/** All that can be known without calling a model. */
export async function prepare(inputs: ReviewInputs): Promise<Prepared> {
  const { repository, policy, skills, model, trustedFiles, observe } = inputs;
  const change = await readChange(repository, policy);
  const warn = (message: string) => observe({ type: 'warning', message });
  const instructions = model && (await findInstructions(trustedFiles, change.isSensitive, warn));
  return { change, instructions, plan: planReview(change, skills, model, policy) };
}
