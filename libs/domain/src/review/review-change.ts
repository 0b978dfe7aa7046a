import type { Clock } from '../ports/clock';
import type { SecretScanner } from '../ports/secret-scanner';
import type { Redactor } from '../redaction';
import { Runner } from '../runs/runner';
import { Scheduler, type RunLimits } from '../runs/scheduler';
import { conclude, type TimedOutcome } from './conclude';
import type { ReviewContext, SkillOutcome } from './context';
import { prepare, type ReviewInputs } from './prepare';
import type { Review } from './review';
import { runRules } from './run-rules';
import { runSkill } from './run-skill';

export interface ReviewRequest extends ReviewInputs {
  readonly runId: string;
  readonly version: string;
  /** Why these skills run. */
  readonly tierReason: string;
  readonly limits: RunLimits;
  readonly scanner: SecretScanner;
  readonly clock: Clock;
  readonly redactor: Redactor;
  /** Ends the review early. Finished work is kept, and the rest fails as cancelled. */
  readonly signal: AbortSignal;
}

/** The review. It rejects only when the change cannot be read: whatever goes wrong with a model is in the result. */
export async function reviewChange(request: ReviewRequest): Promise<Review> {
  const { repository, policy, limits, clock, redactor, signal, observe } = request;
  const startedAt = clock.now();
  const ceilingUsd = policy.max_cost_usd === 'none' ? Infinity : policy.max_cost_usd;
  const scheduler = new Scheduler(limits, ceilingUsd, clock, signal);

  async function timed(work: () => Promise<SkillOutcome>): Promise<TimedOutcome> {
    const start = clock.now();
    return { ...(await work()), durationSeconds: (clock.now() - start) / 1000 };
  }

  try {
    const { change, instructions, plan } = await prepare(request);
    observe({ type: 'planned', files: change.files.length, skills: request.skills.map(({ name }) => name) });
    const redact = (text: string) => redactor.text(text);
    const runner = new Runner({ repository, change, scheduler, limits, ceilingUsd, redact, observe });
    const context: ReviewContext = { repository, change, policy, instructions, maxSteps: limits.maxSteps, runner };

    // The rules go first, so that a secret in the change is known before a model can repeat it.
    const { rules } = plan;
    const byRules =
      rules &&
      (await timed(async () => {
        const { outcome, secrets } = await runRules(rules, context, request.scanner, signal);
        for (const secret of secrets) redactor.add(secret);
        return outcome;
      }));
    const byModels = await Promise.all(plan.skills.map((skill) => timed(() => runSkill(skill, context))));

    return redactor.review({
      runId: request.runId,
      version: request.version,
      base: repository.baseId,
      head: repository.headId,
      uncommitted: repository.uncommitted,
      startedAt: new Date(startedAt).toISOString(),
      finishedAt: new Date(clock.now()).toISOString(),
      budgetSeconds: limits.timeoutMs / 1000,
      tier: null,
      tierReason: request.tierReason,
      notes: [],
      ...conclude(byRules ? [...byModels, byRules] : byModels, change, policy),
    });
  } finally {
    scheduler.close();
  }
}
