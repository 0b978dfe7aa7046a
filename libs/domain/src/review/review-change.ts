import { ceilingOf } from '../agent/budget/ceiling';
import { Runner } from '../agent/runs/runner';
import { Scheduler, type RunLimits } from '../agent/runs/scheduler';
import { profileWarning } from '../model/config/profile';
import type { PathTest } from '../model/globs';
import type { Override, Review } from '../model/review';
import { digest } from '../model/text';
import type { Clock } from '../ports/clock';
import { hiding } from '../ports/repository';
import type { SecretScanner } from '../ports/secret-scanner';
import { conclude, type TimedOutcome } from './conclude';
import type { ReviewContext, SkillOutcome } from './context';
import { survey, type ReviewInputs } from './inputs';
import { modelToUse, planReview, type Plan } from './plan';
import type { Redactor } from './redaction/redactor';
import { runExtra } from './run-extra';
import { checkByRules, rulesOutcome } from './run-rules';
import { runSkill } from './run-skill';
import { chooseTier, structureOf, triage } from './tier';

export interface ReviewRequest extends ReviewInputs {
  readonly runId: string;
  readonly override?: Override;
  /** What the caller has to tell the reader. */
  readonly notes?: readonly string[];
  /** Files that the agent's tools do not show. Changes to them are still reviewed. */
  readonly hiddenFromTools?: PathTest;
  readonly limits: RunLimits;
  readonly scanner: SecretScanner;
  readonly clock: Clock;
  readonly redactor: Redactor;
  /** Ends the review early. Finished work is kept, and the rest fails as cancelled. */
  readonly signal: AbortSignal;
}

/** The review. It rejects only when it cannot begin: whatever goes wrong with a model is in the result. */
export async function reviewChange(request: ReviewRequest): Promise<Review> {
  const { repository, layered, history, hiddenFromTools, limits, clock, redactor, signal, observe } = request;
  const startedAt = clock.now();
  const ceiling = ceilingOf(layered.policy, history?.spentUsd);
  const scheduler = new Scheduler(limits, ceiling.usd, clock, signal);

  try {
    const surveyed = await survey(request);
    const { change, instructions, profile } = surveyed;
    const stale = profile && profileWarning(profile, { paths: change.files.flatMap(({ head }) => head?.path ?? []) });
    const sandbox = { repository: hiddenFromTools ? hiding(repository, hiddenFromTools) : repository, change };
    const runner = new Runner({ ...sandbox, scheduler, limits, ceiling, redact: redactor.text, observe });

    // The rules go first, so that a secret in the change is known before a model can repeat it.
    const checked = await checkByRules(change, request);
    for (const secret of checked.secrets) redactor.add(secret);

    const decision = chooseTier(change, request);
    const triaged =
      decision.triage &&
      (await triage(decision.triage, modelToUse('triage', request, 'triage'), { change, runner }, redactor.text));
    const { tier, reason } = triaged ?? decision;

    const plan = planReview(surveyed, tier, request);
    const structure = tier === 'oversized' ? structureOf(change) : [];
    const context: ReviewContext = {
      ...surveyed,
      repository,
      structure,
      policy: layered.policy,
      maxSteps: limits.maxSteps,
      runner,
    };
    const skills = [...plan.skills.map(({ skill }) => skill.name), ...(plan.rules ? ['rules'] : [])];
    observe({ type: 'planned', files: change.files.length, tier, skills, plans: plan.skills, instructions });

    const outcomes = [
      ...(await runSkills(plan, context, clock)),
      ...(plan.rules ? [await rulesOutcome(plan.rules, checked, context)] : []),
    ];
    return redactor.review({
      runId: request.runId,
      version: request.version,
      base: repository.baseId,
      head: repository.headId,
      uncommitted: repository.uncommitted,
      startedAt: new Date(startedAt).toISOString(),
      finishedAt: new Date(clock.now()).toISOString(),
      budgetSeconds: limits.timeoutMs / 1000,
      tier,
      tierReason: reason,
      structure,
      spentUsd: (history?.spentUsd ?? 0) + scheduler.spentUsd,
      override: request.override,
      profileHash: profile ? `sha256:${digest(profile)}` : null,
      notes: [...layered.notes, ...(request.notes ?? []), ...(stale ? [stale] : [])],
      ...conclude(outcomes, triaged, change, request),
    });
  } finally {
    scheduler.close();
  }
}

async function runSkills({ skills }: Plan, context: ReviewContext, clock: Clock): Promise<TimedOutcome[]> {
  async function timed(work: () => Promise<SkillOutcome>): Promise<TimedOutcome> {
    const start = clock.now();
    return { ...(await work()), durationSeconds: (clock.now() - start) / 1000 };
  }
  const [first, extra] = [skills.filter(({ isExtra }) => !isExtra), skills.filter(({ isExtra }) => isExtra)];
  const answeredFor = new Set(first.flatMap(({ files, carried }) => [...files, ...carried].map(({ path }) => path)));
  return [
    ...(await Promise.all(first.map((plan) => timed(() => runSkill(plan, context))))),
    ...(await Promise.all(extra.map((plan) => timed(() => runExtra(plan, answeredFor, context))))),
  ];
}
