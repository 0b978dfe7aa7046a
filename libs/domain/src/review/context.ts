import type { Policy } from '../config/policy';
import type { Candidate } from '../findings/candidate';
import type { Assignment, Model } from '../planning/plan-review';
import type { Repository } from '../ports/repository';
import type { Runner } from '../runs/runner';
import type { Survey } from './inputs';
import type { Area, Failure, SkillReview } from './review';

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
