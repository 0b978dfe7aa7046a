import { totalCost, totalTokens } from '../budget/cost';
import type { Change } from '../change/change';
import { namesOf, type ChangedFile } from '../change/changed-file';
import { riskPaths } from '../change/risk';
import type { Policy } from '../config/policy';
import { aggregate, type Aggregated } from '../findings/aggregate';
import type { SkillOutcome } from './context';
import type { FileAccount, FileSummary, Review, SkillReview, SkippedFile } from './review';
import { reviewVerdict, skillVerdict } from './verdicts';

export type TimedOutcome = SkillOutcome & { readonly durationSeconds: number };

/** From what each skill did to what the review decides. */
export function conclude(
  outcomes: readonly TimedOutcome[],
  change: Change,
  policy: Policy,
): Pick<Review, 'verdict' | 'costUsd' | 'files' | 'notableSkips' | 'skills'> {
  const findingsOf = aggregate(
    outcomes.flatMap(({ candidates }) => candidates),
    policy.max_comments,
  );
  const skills = outcomes.map((outcome) => skillReview(outcome, findingsOf(outcome.name)));
  const spending = outcomes.filter(({ tokens }) => totalTokens(tokens) > 0);
  return {
    verdict: reviewVerdict(skills),
    costUsd: totalCost(spending.map(({ tokens, model }) => ({ tokens, price: model?.price }))),
    files: change.files.map(summarize),
    notableSkips: notableSkips(outcomes, change, policy),
    skills,
  };
}

function skillReview(outcome: TimedOutcome, { findings, suppressed }: Aggregated): SkillReview {
  return {
    name: outcome.name,
    model: outcome.model?.name ?? null,
    verdict: skillVerdict(findings, outcome.failures),
    confidence: outcome.confidence,
    confidenceReason: outcome.confidenceReason,
    findings,
    suppressed,
    dismissed: [],
    summaries: outcome.summaries,
    checks: outcome.checks,
    files: accountFor(outcome),
    failures: outcome.failures,
    notes: outcome.notes,
    batches: outcome.batches,
    batchesFinished: outcome.batchesFinished,
    durationSeconds: outcome.durationSeconds,
    tokens: outcome.tokens,
  };
}

/** A file that was split is reviewed only if all of its parts were. */
function accountFor({ files, skipped, failures }: SkillOutcome): FileAccount {
  const causes = new Map(failures.flatMap((failure) => failure.files.map((path) => [path, failure.cause] as const)));
  return {
    reviewed: files.map(({ path }) => path).filter((path) => !causes.has(path)),
    carried: [],
    skipped,
    notReviewed: [...causes].map(([path, cause]) => ({ path, cause })),
  };
}

function summarize({ path, status, base, diff }: ChangedFile): FileSummary {
  const { added, removed } = diff.kind === 'text' ? diff : { added: 0, removed: 0 };
  return { path, status, added, removed, ...(status === 'renamed' && { previousPath: base?.path }) };
}

function notableSkips(outcomes: readonly SkillOutcome[], change: Change, policy: Policy): SkippedFile[] {
  const byModels = outcomes.filter(({ model }) => model);
  const reviewers = byModels.length > 0 ? byModels : outcomes;
  const taken = new Set(reviewers.flatMap(({ files }) => files));
  const ruleFor = new Map(reviewers.flatMap(({ skipped }) => skipped.map(({ path, rule }) => [path, rule] as const)));
  const isRisky = riskPaths(policy.tiers.risk_paths);
  return change.files.flatMap((file) => {
    const rule = taken.has(file) ? undefined : ruleFor.get(file.path);
    return rule && (change.isSensitive(file.path) || namesOf(file).some(isRisky)) ? [{ path: file.path, rule }] : [];
  });
}
