import { blocks, stands, type Candidate } from '../model/candidate';
import { NO_TOKENS, sumTokens } from '../model/cost';
import { CROSS_BATCH, type Failure } from '../model/review';
import type { ReviewContext, SkillOutcome } from './context';
import { ground } from './findings/ground';
import { filterCandidates, placeEarlier, reconcile, type Reconciled } from './findings/merge';
import type { SkillPlan } from './plan';
import { readAnswers } from './read-answers';
import { runBatches, type BatchRun } from './run-batches';
import { verify, type Verification } from './verify';

/** Runs one skill's batches, grounds what they report, and has each blocker verified. */
export async function runSkill(plan: SkillPlan, context: ReviewContext): Promise<SkillOutcome> {
  const { skill, files, carried, skipped, batches, memory } = plan;
  const earlier = await placeEarlier(skill.name, memory.findings, context);
  const runs = await runBatches(plan, earlier, context);
  const answered = runs.filter((run) => run.ok);
  const failed = runs.filter((run) => !run.ok).filter(({ replaced }) => !replaced);

  const reported = answered.flatMap(({ answer }) => answer.findings);
  const grounded = await Promise.all(reported.map((finding) => ground(skill.name, finding, context)));
  const filtered = filterCandidates(grounded, skill.minConfidence ?? plan.policy.min_confidence);
  const settled = new Set<Candidate>(earlier.filter(({ fate }) => fate !== 'recheck'));
  const verifications = await verifyBlockers(reconcile(filtered, earlier), settled, plan, context);

  const said = readAnswers(answered, skill.toolBudget);
  const isOutOfScope = files.length + carried.length === 0 && skipped.length > 0;
  return {
    ...plan,
    ...said,
    ...(batches.length === 0 && memory.remarks),
    name: skill.name,
    candidates: verifications.map(({ candidate }) => candidate),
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

async function verifyBlockers(
  { candidates, understudies }: Reconciled,
  settled: ReadonlySet<Candidate>,
  plan: SkillPlan,
  context: ReviewContext,
): Promise<Verification[]> {
  const check = async (candidate: Candidate): Promise<Verification> =>
    stands(candidate) && blocks(candidate) && !settled.has(candidate)
      ? verify(candidate, plan, context)
      : { candidate, tokens: NO_TOKENS };

  const checked = candidates.map(async (candidate) => {
    const first = await check(candidate);
    const understudy = stands(first.candidate) ? undefined : understudies.get(candidate.fingerprint ?? '');
    return understudy ? [first, await check(understudy)] : [first];
  });
  return (await Promise.all(checked)).flat();
}

function failureOf({ batch, paths, cause }: BatchRun & { ok: false }, batches: number): Failure {
  const name = batch === CROSS_BATCH ? 'Cross-batch check' : `Batch ${batch} of ${batches}`;
  return { files: paths, message: batches > 1 ? `${name}: ${cause.message}` : cause.message, cause };
}
