import type { Change } from '../change/change';
import type { Instructions } from '../change/instructions';
import type { Selection } from '../change/skip-rules';
import type { Policy } from '../config/policy';
import type { Candidate } from '../findings/candidate';
import type { Model } from '../planning/plan-review';
import type { Repository } from '../ports/repository';
import type { Runner } from '../runs/runner';
import type { Failure, SkillReview } from './review';

/** What the runs of one review have in common. */
export interface ReviewContext {
  readonly repository: Repository;
  readonly change: Change;
  readonly policy: Policy;
  readonly instructions: Instructions | undefined;
  readonly maxSteps: number;
  readonly runner: Runner;
}

/** All that a skill did, before its findings meet those of the other skills. */
export interface SkillOutcome
  extends
    Selection,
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
  readonly candidates: readonly Candidate[];
  readonly failures: readonly Failure[];
}
