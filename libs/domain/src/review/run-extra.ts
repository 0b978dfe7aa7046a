import type { FailureKind } from '../model/review';
import { plural } from '../model/text';
import type { ReviewContext, SkillOutcome } from './context';
import type { SkillPlan } from './plan';
import { runSkill } from './run-skill';

const OUT_OF_MEANS: readonly FailureKind[] = ['budget_exceeded', 'timeout'];

/**
 * A specialist on an oversized change goes as far down the order of risk as time and money last. What it does not reach
 * is out of its scope, not a failure, as long as another skill answers for the file.
 */
export async function runExtra(
  plan: SkillPlan,
  answeredFor: ReadonlySet<string>,
  context: ReviewContext,
): Promise<SkillOutcome> {
  // A retried job does not buy the batches that the first attempt stopped short of.
  const isSettled = plan.memory.remarks !== undefined && plan.files.every(({ path }) => answeredFor.has(path));
  const outcome = await runSkill(isSettled ? { ...plan, batches: [], failures: [] } : plan, context);

  const stoppedShort = outcome.failures.filter(
    ({ cause, files }) => OUT_OF_MEANS.includes(cause.kind) && files.every((path) => answeredFor.has(path)),
  );
  const failures = outcome.failures.filter((failure) => !stoppedShort.includes(failure));
  const left = new Set(isSettled ? plan.files.map(({ path }) => path) : stoppedShort.flatMap(({ files }) => files));
  for (const path of failures.flatMap(({ files }) => files)) left.delete(path);
  if (left.size === 0) return { ...outcome, failures };
  return {
    ...outcome,
    failures,
    files: outcome.files.filter(({ path }) => !left.has(path)),
    skipped: [...outcome.skipped, ...[...left].map((path) => ({ path, rule: 'out of scope' as const }))],
    notes: [
      ...outcome.notes,
      `The budget did not reach the ${plural(left.size, 'file')} of lowest risk, which other skills cover.`,
    ],
  };
}
