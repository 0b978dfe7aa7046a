import {
  commentIdOf,
  dismissalOf,
  reviewVerdict,
  skillVerdict,
  type CompletedResult,
  type Dismissal,
  type FindingResult,
  type SkillResult,
} from '@pragent/domain';
import { parseCompleted } from './parse-result';
import { renderComment } from './render';
import { toSkillReview } from './to-review';

/**
 * A copy of the result with these findings, and the others of their rows, moved to `dismissed`. Its verdicts and
 * `comment.markdown` follow. A dismissal that matches no finding does nothing.
 */
export function dismissFindings(result: CompletedResult, dismissals: readonly Dismissal[]): CompletedResult {
  const checked = parseCompleted(result);
  const standing = checked.skills.flatMap(({ findings }) => findings);
  const applied = new Map<string | null, Dismissal | undefined>(
    standing.map((finding) => [finding.fingerprint, dismissalOf(finding, dismissals)]),
  );
  const skills = checked.skills.map((skill) =>
    setAside(skill, ({ fingerprint, duplicate_of }) => applied.get(fingerprint) ?? applied.get(duplicate_of)),
  );
  if (![...applied.values()].some(Boolean)) return checked;

  const decided = { ...checked, skills, verdict: reviewVerdict(skills.map(toSkillReview)) };
  const markdown = renderComment(decided, { showIds: true, commentId: commentIdOf(checked.comment.markdown) });
  return { ...decided, comment: { ...checked.comment, markdown } };
}

function setAside(skill: SkillResult, dismissalFor: (finding: FindingResult) => Dismissal | undefined): SkillResult {
  const moved = skill.findings.flatMap((finding) => {
    const dismissal = dismissalFor(finding);
    return dismissal ? [{ ...finding, by: dismissal.by, reason: dismissal.reason }] : [];
  });
  const findings = skill.findings.filter((finding) => !dismissalFor(finding));
  const rest = { ...skill, findings, dismissed: [...skill.dismissed, ...moved] };
  // No dismissal makes up for files that went unreviewed.
  if (skill.verdict === 'failed') return rest;
  return { ...rest, verdict: skillVerdict(toSkillReview(rest).findings, skill.failures) };
}
