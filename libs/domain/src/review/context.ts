import type { Runner } from '../agent/runs/runner';
import type { Candidate } from '../model/candidate';
import type { Policy } from '../model/config/policy';
import type { Area, Failure, SkillReview } from '../model/review';
import type { Model } from '../ports/harness';
import type { Repository } from '../ports/repository';
import type { Survey } from './inputs';
import type { Assignment } from './plan';

/** What the runs of one review have in common. */
export interface ReviewContext extends Survey {
  readonly repository: Repository;
  readonly policy: Policy;
  readonly structure: readonly Area[];
  readonly maxSteps: number;
  readonly runner: Runner;
}

/** All that a skill did, before its findings meet those of the other skills. */
export interface SkillOutcome
  extends
    Assignment,
    Pick<
      SkillReview,
      | 'name'
      | 'confidence'
      | 'confidenceReason'
      | 'summaries'
      | 'checks'
      | 'notes'
      | 'batches'
      | 'batchesFinished'
      | 'tokens'
    > {
  readonly model?: Model;
  /** The policy that binds it, when that may be another than the review's. */
  readonly policy?: Policy;
  readonly candidates: readonly Candidate[];
  readonly failures: readonly Failure[];
}
