import { DEFAULT_LAYOUT, dismissFindings, layoutProblem, parseLayout, parseResult, renderComment, resultSchema } from 'pragent';
import type { Dismissal, FindingResult, RenderOptions, ReviewResult, SkillResult } from 'pragent';

export const read = (json: string): ReviewResult[] => [parseResult(JSON.parse(json)), resultSchema.parse(JSON.parse(json))];

/** The comment for a result, once its blockers are dismissed. */
export function withoutBlockers(result: ReviewResult, entries: string[]): { verdict: string; markdown: string } {
  if (result.status === 'error') return { verdict: result.error.code, markdown: result.comment.markdown };

  const findings = result.skills.flatMap((skill: SkillResult): FindingResult[] => skill.findings);
  const dismissals = findings
    .filter(({ severity }) => severity === 'blocking')
    .map(({ fingerprint, severity }): Dismissal => ({ fingerprint, severity, by: 'maintainer', reason: 'Accepted for now' }));
  const options: RenderOptions = {
    layout: layoutProblem(entries) === undefined ? parseLayout(entries) : DEFAULT_LAYOUT,
    short: false,
    limit: { size: 65_536, unit: 'bytes' },
    commentId: 'service',
    showIds: true,
    linkTo: ({ commit, path, line, endLine }) => `https://files.example.com/${commit}/${path}#${line}-${endLine}`,
    findingFooter: ({ fingerprint }) => `Footer of ${fingerprint}`,
    hiddenBlock: result.comment.findings_block,
  };
  const dismissed = dismissFindings(result, dismissals);
  return { verdict: dismissed.verdict, markdown: renderComment(dismissed, options) };
}
