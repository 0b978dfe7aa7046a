import type { CompletedResult, Finding, FindingResult, Review, SkillResult, SkillReview } from '@pragent/domain';

/** The inverse of `toResult`, for rendering. What a result does not hold is left empty. */
export function toReview(result: CompletedResult): Review {
  const skills = result.skills.map(toSkillReview);
  const paths = skills.flatMap(({ files }) => [
    ...files.reviewed,
    ...files.carried,
    ...[...files.skipped, ...files.notReviewed].map(({ path }) => path),
  ]);
  const skipped = skills.flatMap(({ files }) => files.skipped);
  const sensitive = new Set(skipped.filter(({ rule }) => rule === 'sensitive').map(({ path }) => path));
  return {
    runId: result.run_id,
    version: result.pragent_version,
    base: result.base,
    head: result.head,
    changeId: '',
    uncommitted: false,
    startedAt: result.started_at,
    finishedAt: result.finished_at,
    budgetSeconds: result.budget_seconds,
    tier: result.tier,
    tierReason: result.tier_reason,
    verdict: result.verdict,
    override: result.override ?? undefined,
    costUsd: result.cost_usd,
    spentUsd: 0,
    triage: null,
    profileHash: null,
    structure: [],
    files: [...new Set(paths)]
      .sort()
      .map((path) => ({ path, contentId: '', status: 'modified', added: 0, removed: 0 })),
    notableSkips: [...sensitive].map((path) => ({ path, rule: 'sensitive' })),
    skills,
    notes: result.notes,
  };
}

export const toSkillReview = ({ files, tokens, ...skill }: SkillResult): SkillReview => ({
  ...skill,
  setupId: '',
  costUsd: null,
  confidenceReason: skill.confidence_reason,
  findings: skill.findings.map(toFinding),
  suppressed: skill.suppressed.map(toFinding),
  dismissed: skill.dismissed.map(toFinding),
  files: { ...files, notReviewed: files.not_reviewed },
  batchesFinished: skill.batches_finished,
  durationSeconds: skill.duration_seconds,
  tokens: { ...tokens, cacheRead: tokens.cache_read, cacheWrite: tokens.cache_write },
});

const toFinding = <Given extends FindingResult>(finding: Given): Given & Finding => ({
  ...finding,
  endLine: finding.end_line,
  suggestedFix: finding.suggested_fix,
  duplicateOf: finding.duplicate_of,
});
