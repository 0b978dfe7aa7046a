import type { Policy } from '../../model/config/policy';
import { dollars } from '../../model/text';

export interface Ceiling {
  readonly usd: number;
  /** As the subject of a sentence. */
  readonly name: string;
  readonly remedy: string;
}

const amount = (ceiling: number | 'none') => (ceiling === 'none' ? Infinity : ceiling);

/** The lower of the review's own ceiling and what earlier reviews have left of the pull request's. */
export function ceilingOf({ max_cost_usd, max_pr_cost_usd }: Policy, spentUsd: number | undefined): Ceiling {
  const [own, shared] = [amount(max_cost_usd), amount(max_pr_cost_usd)];
  const left = spentUsd === undefined ? Infinity : Math.max(shared - spentUsd, 0);
  if (own <= left) {
    return { usd: own, name: `The spend ceiling of ${dollars(own)}`, remedy: 'Raise max_cost_usd or --max-cost.' };
  }
  const name = `The ${dollars(left)} left of this pull request's ceiling of ${dollars(shared)}`;
  return { usd: left, name, remedy: 'Raise max_pr_cost_usd.' };
}
