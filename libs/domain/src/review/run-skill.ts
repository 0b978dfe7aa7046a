import { sumTokens } from '../budget/cost';
import { blocks, stands } from '../findings/candidate';
import { filterCandidates } from '../findings/filter';
import { ground } from '../findings/ground';
import type { SkillPlan } from '../planning/plan-review';
import type { ReviewContext, SkillOutcome } from './context';
import { readAnswers } from './read-answers';
import { CROSS_BATCH, type Failure } from './review';
import { runBatches, type BatchRun } from './run-batches';
import { verify } from './verify';

/** Runs one skill's batches, grounds what they report, and has each blocker verified. */
export async function runSkill(plan: SkillPlan, context: ReviewContext): Promise<SkillOutcome> {
  const { skill, model, files, skipped, batches } = plan;
  const runs = await runBatches(plan, context);
  const answered = runs.filter((run) => run.ok);
  const failed = runs.filter((run) => !run.ok).filter(({ replaced }) => !replaced);

  const reported = answered.flatMap(({ answer }) => answer.findings);
  const grounded = await Promise.all(reported.map((finding) => ground(skill.name, finding, context)));
  const candidates = filterCandidates(grounded, skill.minConfidence ?? context.policy.min_confidence);
  const claims = new Set(candidates.filter(stands).filter(blocks));
  const verifications = await Promise.all([...claims].map((claim) => verify(claim, plan, context)));

  const said = readAnswers(answered, skill.toolBudget);
  const isOutOfScope = files.length === 0 && skipped.length > 0;
  return {
    ...said,
    name: skill.name,
    model,
    files,
    skipped,
    candidates: [...verifications.map(({ candidate }) => candidate), ...candidates.filter((each) => !claims.has(each))],
    failures: [...failed.map((run) => failureOf(run, batches.length)), ...plan.failures],
    notes: [
      ...(isOutOfScope ? ['No files in scope: every changed file was skipped.'] : []),
      ...verifications.flatMap(({ note }) => note ?? []),
      ...said.notes,
    ],
    batches: batches.length,
    batchesFinished: batches.filter(({ number }) => failed.every(({ batch }) => batch !== number)).length,
    tokens: sumTokens([...runs, ...verifications].map(({ tokens }) => tokens)),
  };
}

function failureOf({ batch, paths, cause }: BatchRun & { ok: false }, batches: number): Failure {
  const name = batch === CROSS_BATCH ? 'Cross-batch check' : `Batch ${batch} of ${batches}`;
  return { files: paths, message: batches > 1 ? `${name}: ${cause.message}` : cause.message, cause };
}
