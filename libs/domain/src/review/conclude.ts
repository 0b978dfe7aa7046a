import type { Change, ChangedFile } from '../model/change';
import { totalCost, totalTokens, type Tokens } from '../model/cost';
import type { FileAccount, FileSummary, Review, SkillReview, SkippedFile } from '../model/review';
import type { Model } from '../ports/harness';
import type { SkillOutcome } from './context';
import { aggregate, type Aggregated } from './findings/rank';
import type { ReviewInputs } from './inputs';
import { reviewVerdict, skillVerdict } from './verdict';

export type TimedOutcome = SkillOutcome & { readonly durationSeconds: number };

/** From what each skill did to what the review decides. */
export function conclude(
  outcomes: readonly TimedOutcome[],
  triage: { readonly model: Model; readonly tokens: Tokens } | undefined,
  change: Change,
  { layered: { policy }, history }: ReviewInputs,
): Pick<Review, 'changeId' | 'verdict' | 'costUsd' | 'triage' | 'files' | 'notableSkips' | 'skills'> {
  const caps = new Map(outcomes.map((outcome) => [outcome.name, outcome.policy?.max_comments ?? 0]));
  const findingsOf = aggregate(
    outcomes.flatMap(({ candidates }) => candidates),
    {
      change,
      dismissals: history?.dismissals ?? [],
      capFor: (skill) => Math.max(caps.get(skill) ?? 0, policy.max_comments),
    },
  );
  const skills = outcomes.map((outcome) => skillReview(outcome, findingsOf(outcome.name)));
  return {
    changeId: change.id,
    verdict: reviewVerdict(skills),
    costUsd: costOfAll([...outcomes, ...(triage ? [triage] : [])]),
    triage: triage ? { model: triage.model.name, tokens: triage.tokens, costUsd: costOfAll([triage]) } : null,
    files: change.files.map((file) => ({ ...summarize(file), contentId: change.contentId(file) })),
    notableSkips: notableSkips(outcomes, change),
    skills,
  };
}

const costOfAll = (spenders: readonly Pick<SkillOutcome, 'model' | 'tokens'>[]) =>
  totalCost(
    spenders
      .filter(({ tokens }) => totalTokens(tokens) > 0)
      .map(({ tokens, model }) => ({ tokens, price: model?.price })),
  );

function skillReview(outcome: TimedOutcome, { findings, suppressed, dismissed }: Aggregated): SkillReview {
  return {
    name: outcome.name,
    model: outcome.model?.name ?? null,
    setupId: outcome.setupId,
    verdict: skillVerdict(findings, outcome.failures),
    confidence: outcome.confidence,
    confidenceReason: outcome.confidenceReason,
    findings,
    suppressed,
    dismissed,
    summaries: outcome.summaries,
    checks: outcome.checks,
    files: accountFor(outcome),
    failures: outcome.failures,
    notes: outcome.notes,
    batches: outcome.batches,
    batchesFinished: outcome.batchesFinished,
    durationSeconds: outcome.durationSeconds,
    tokens: outcome.tokens,
    costUsd: costOfAll([outcome]),
  };
}

/** A file that was split is reviewed only if all of its parts were. */
function accountFor({ files, carried, skipped, failures }: SkillOutcome): FileAccount {
  const causes = new Map(failures.flatMap((failure) => failure.files.map((path) => [path, failure.cause] as const)));
  return {
    reviewed: files.map(({ path }) => path).filter((path) => !causes.has(path)),
    carried: carried.map(({ path }) => path),
    skipped,
    notReviewed: [...causes].map(([path, cause]) => ({ path, cause })),
  };
}

function summarize({ path, status, base, diff }: ChangedFile): Omit<FileSummary, 'contentId'> {
  const { added, removed } = diff.kind === 'text' ? diff : { added: 0, removed: 0 };
  return { path, status, added, removed, ...(status === 'renamed' && { previousPath: base?.path }) };
}

function notableSkips(outcomes: readonly SkillOutcome[], change: Change): SkippedFile[] {
  const byModels = outcomes.filter(({ model }) => model);
  const reviewers = byModels.length > 0 ? byModels : outcomes;
  const taken = new Set(reviewers.flatMap(({ files, carried }) => [...files, ...carried]));
  const ruleFor = new Map(reviewers.flatMap(({ skipped }) => skipped.map(({ path, rule }) => [path, rule] as const)));
  return change.files.flatMap((file) => {
    const rule = taken.has(file) ? undefined : ruleFor.get(file.path);
    return rule && (change.isSensitive(file.path) || change.riskOf(file)) ? [{ path: file.path, rule }] : [];
  });
}
