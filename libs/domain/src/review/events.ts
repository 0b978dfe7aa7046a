import type { Instructions } from '../change/instructions';
import type { SkillPlan } from '../planning/plan-review';
import type { RunEvent } from '../ports/harness';
import type { Cause, Tier } from './review';

export interface RunName {
  /** Unique within the review. */
  readonly id: number;
  /** As in `code-review 2/3` or `code-review verify`. */
  readonly label: string;
  /** Or `triage`. */
  readonly skill: string;
  readonly model: string;
}

/** What happens while a review runs. Nothing here is redacted yet. */
export type ReviewEvent =
  | { readonly type: 'warning'; readonly message: string }
  | {
      readonly type: 'planned';
      readonly files: number;
      readonly tier: Tier | null;
      readonly skills: readonly string[];
      readonly plans: readonly SkillPlan[];
      readonly instructions: Instructions | undefined;
    }
  | { readonly type: 'run_queued'; readonly run: RunName }
  | { readonly type: 'run_progress'; readonly run: RunName; readonly event: RunEvent }
  | {
      readonly type: 'run_finished';
      readonly run: RunName;
      readonly cause?: Cause;
      /** Whether the provider failed in a way that may be over later. */
      readonly isOutage?: boolean;
      readonly transcript: readonly object[];
    };

export type ReviewObserver = (event: ReviewEvent) => void;
