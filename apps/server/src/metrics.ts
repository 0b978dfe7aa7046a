import type { ReviewResult } from '@pragent/domain';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

/** No label names a repository, since `/metrics` needs no token. */
export function createMetrics() {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name: `pragent_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  const running = new Gauge(about('reviews_running', 'Reviews that this process is working on'));
  const attempts = new Histogram({
    ...about('review_attempt_seconds', 'Attempts at a review, by the state that they left it in', 'state'),
    buckets: [1, 5, 15, 30, 60, 120, 300, 600],
  });
  const verdicts = new Counter(about('verdicts_total', 'Reviews with a result', 'verdict', 'tier'));
  const cost = new Counter(about('cost_usd_total', 'Cost of the results whose models have a price'));
  const tokens = new Counter(about('tokens_total', 'Tokens of the skills in those results', 'kind'));

  function count(result: ReviewResult | undefined) {
    if (result?.status !== 'completed') return;
    verdicts.inc({ verdict: result.verdict, tier: result.tier ?? 'none' });
    cost.inc(result.cost_usd ?? 0);
    for (const [kind, amount] of result.skills.flatMap((skill) => Object.entries(skill.tokens))) {
      tokens.inc({ kind }, amount);
    }
  }

  return {
    registry,
    webhooks: new Counter(about('webhooks_total', 'Webhook deliveries', 'forge', 'outcome')),
    jobs: new Gauge(about('queue_jobs', 'Jobs in the shared queue', 'state')),
    redisUp: new Gauge(about('redis_up', 'Whether Redis answers')),
    /** Gives the function to call when the attempt is over. */
    attemptStarted() {
      running.inc();
      const stop = attempts.startTimer();
      return (state: string, result?: ReviewResult) => {
        running.dec();
        stop({ state });
        count(result);
      };
    },
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
