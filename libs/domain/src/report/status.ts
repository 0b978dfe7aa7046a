import type { Policy } from '../model/config/policy';
import type { Review } from '../model/review';
import { oneLine } from '../model/text';
import type { CommitStatus, PullRequest } from '../ports/forge';
import { headline } from './comment/wording';

/** A status belongs to a commit, so a review for another target, or by another job, must not share its name. */
export const statusName = ({ targetBranch, defaultBranch }: PullRequest, commentId: string): string =>
  `pragent${commentId === 'default' ? '' : `:${commentId}`}${targetBranch === defaultBranch ? '' : `/${targetBranch}`}`;

export function statusOf(review: Review, pullRequest: PullRequest, policy: Policy, url: string): CommitStatus {
  const [state, description] = judge(review, policy);
  return { name: statusName(pullRequest, policy.comment.id), state, description: oneLine(description), url };
}

function judge(review: Review, { on_incomplete }: Policy): [CommitStatus['state'], string] {
  if (review.override) return ['success', `Overridden by ${review.override.by}: ${review.override.reason}`];
  switch (review.verdict) {
    case 'no_blocking_issues':
      return ['success', headline(review)];
    case 'not_reviewed':
      return ['success', 'Passed with no model review'];
    case 'has_blocking_issues':
      return ['failure', headline(review)];
    case 'failed':
      return [on_incomplete === 'pass' ? 'success' : 'error', `The review is incomplete: ${headline(review)}`];
  }
}
