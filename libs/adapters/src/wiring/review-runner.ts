import { HOW_TO_SET_A_MODEL, ReviewError, type Environment, type Forge, type ServerTerms } from '@pragent/domain';
import type { Redis } from 'ioredis';
import { connectForge } from '../forge';
import { openRepositoryCache, type CacheOptions } from '../git/repository-cache';
import type { RunHistory } from '../run-history';
import { redisStorage } from '../storage/redis';
import { collectOnServer } from './feedback-on-server';
import { policyOf, readOrgPolicy, type Operator } from './operator';
import { loadPlugins } from './plugins';
import { ReviewAttempt, type Workshop } from './review-attempt';
import { standingOf, type ReviewRunner, type ReviewTarget } from './review-order';

export interface RunnerSetup extends Pick<ServerTerms, 'budgets'> {
  readonly operator: Operator;
  readonly env: Environment;
  readonly version: string;
  readonly history: RunHistory;
  /** Every review's redactor starts with these. */
  readonly secrets: readonly string[];
  readonly redis: Redis;
  readonly retentionDays: number;
  readonly cache: Omit<CacheOptions, 'env'>;
}

/** A worker's reviewer. It rejects if the model, the org policy or the cache would fail every review. */
export async function createReviewRunner(setup: RunnerSetup): Promise<ReviewRunner> {
  const { operator, env, redis, retentionDays } = setup;
  if (!operator.connection) throw new ReviewError('usage', `no model is configured; ${HOW_TO_SET_A_MODEL}`);
  const { retryDelayMs } = operator;
  const org = await readOrgPolicy(operator);

  async function connect(
    { site, repo, number }: ReviewTarget,
    signal: AbortSignal,
    hide?: (secret: string) => void,
  ): Promise<Forge> {
    const token = await site.host.tokenFor(repo, signal);
    hide?.(token);
    return (await connectForge({ ...site.address, repo, token, retryDelayMs, signal })).pullRequest(number);
  }

  const workshop: Workshop = {
    ...setup,
    connect,
    orgPolicy: policyOf(operator, org).policy,
    plugins: await loadPlugins(org),
    cache: await openRepositoryCache({ ...setup.cache, env }),
    storage: redisStorage(redis, { retentionDays }),
  };
  return {
    review: (order) => new ReviewAttempt(order, workshop).run(),
    collectFeedback: (target, signal, warn) => collectOnServer({ target, signal, warn }, workshop),
    look: async (target, signal) => standingOf(await (await connect(target, signal)).readPullRequest()),
  };
}
