import type { Policy } from '../config/policy';
import type { Budget, BudgetScope, ServerTerms } from '../ports/storage';
import { dollars } from '../text/words';
import { repositoryOf } from './pull-request-memory';

export interface ServerReview extends ServerTerms {
  /** The forge's `key`. */
  readonly pullRequest: string;
}

const limitOf = (usd: number | 'none' | undefined) => (typeof usd === 'number' ? usd : Infinity);

/** `spentUsd` is what the pull request is known to have cost, perhaps before it came to the server. */
export const budgetsOf = ({ pullRequest, reviewId, budgets }: ServerReview, policy: Policy, spentUsd = 0): Budget[] => [
  { scope: 'organisation', owner: '', limitUsd: limitOf(budgets.orgMonthlyUsd) },
  { scope: 'repository', owner: repositoryOf(pullRequest), limitUsd: limitOf(budgets.repoDailyUsd) },
  { scope: 'pull_request', owner: pullRequest, limitUsd: limitOf(policy.max_pr_cost_usd), openingUsd: spentUsd },
  { scope: 'review', owner: `${pullRequest} ${reviewId}`, limitUsd: limitOf(policy.max_cost_usd) },
];

const WORDING: Readonly<Record<BudgetScope, readonly [name: string, remedy: string]>> = {
  organisation: ["The organisation's monthly budget", "Wait for next month, or raise the server's org_monthly_usd."],
  repository: ["This repository's daily budget", "Wait for tomorrow (UTC), or raise the server's repo_daily_usd."],
  pull_request: ["This pull request's ceiling", 'Unfinished reviews count too. Raise max_pr_cost_usd.'],
  review: ["This review's ceiling", 'Its earlier attempts count too. Raise max_cost_usd.'],
};

export function describeBudget({ scope, limitUsd }: Budget): { name: string; remedy: string } {
  const [name, remedy] = WORDING[scope];
  return { name: `${name} of ${dollars(limitUsd)}`, remedy };
}
