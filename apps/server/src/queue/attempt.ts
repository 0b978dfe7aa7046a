import { headOf, ReviewAttempt, type AttemptOutcome, type ReviewJob, type ReviewWorker } from '@pragent/application';
import type { Redis } from 'ioredis';
import type { Config } from '../config/read-config';
import type { Log } from '../log';
import type { Metrics } from '../metrics';
import type { PullName } from '../redis/keys';
import type { Sites } from '../sites';
import type { Intake } from './intake';
import { takeLease, type Ending, type Lease } from './lease';
import { watchReview, type Interruption } from './watch';

export interface Workplace {
  readonly config: Config;
  readonly sites: Sites;
  readonly reviewer: ReviewWorker;
  readonly client: Redis;
  readonly intake: Intake;
  readonly metrics: Metrics;
  readonly log: Log;
  /** Aborts when the reviews in hand must go back to the queue. */
  readonly evicted: AbortSignal;
}

type Next = Ending | { readonly state: 'queued'; readonly reason: string; readonly counts: boolean };

const AFTER: Record<Interruption, Next> = {
  superseded: { state: 'superseded', reason: 'The pull request has moved on.' },
  closed: { state: 'cancelled', reason: 'The pull request is closed.' },
  cancelled: { state: 'cancelled', reason: 'Cancelled through the API.' },
  lost: { state: 'queued', reason: 'Another worker has taken over.', counts: false },
  draining: { state: 'queued', reason: 'Its worker was shut down.', counts: false },
};

function nextAfter(outcome: AttemptOutcome, interruption: Interruption | undefined): Next {
  switch (outcome.kind) {
    case 'reviewed':
      return { ...outcome, state: 'completed' };
    case 'failed':
      return { ...outcome, state: 'error' };
    case 'unwanted':
      return { state: 'cancelled', reason: outcome.reason };
    case 'repeated':
      return { state: 'superseded', reason: 'This head has been reviewed already.', reviewed: outcome.reviewed };
    case 'retry':
      return { state: 'queued', reason: outcome.reason, counts: true };
    case 'stopped':
      return AFTER[interruption ?? 'superseded'];
  }
}

/** Makes one attempt at a review. Resolves to the wait before the next, if there is to be one. */
export async function attemptReview(id: string, pull: PullName, place: Workplace): Promise<number | undefined> {
  const { config, client, metrics } = place;
  const taken = await takeLease(client, config, id, pull);
  if (taken.kind !== 'begun') return taken.kind === 'wait' ? taken.waitMs : undefined;

  const { lease } = taken;
  const log = place.log.child({ run_id: id, ...pull, attempt: lease.attempts });
  log.info('Review started');
  const measure = metrics.attemptStarted();
  const next = await review(id, pull, lease, { ...place, log });
  measure(next.state, 'result' in next ? next.result : undefined);

  if (next.state === 'queued') {
    await lease.release(next.reason, next.counts);
    log.warn({ reason: next.reason }, 'Review put back in the queue');
    // The spread keeps the reviews that one outage failed from all returning at once.
    return next.counts ? config.backoff * 2 ** (lease.attempts - 1) * (1 + Math.random() / 4) : 0;
  }
  // The new head's webhook may have been lost, and what was asked of this review is still owed.
  if (next === AFTER.superseded) await place.intake.request({ ...pull, trigger: lease.demand.always ? 'api' : 'push' });
  if (!(await lease.finish(next))) return 0;
  const { state, reason, result } = next;
  const facts = result?.status === 'completed' && {
    verdict: result.verdict,
    tier: result.tier,
    cost_usd: result.cost_usd,
  };
  log[state === 'error' ? 'error' : 'info']({ state, reason, head: result?.head, ...facts }, 'Review ended');
  return undefined;
}

async function review(id: string, pull: PullName, lease: Lease, place: Workplace): Promise<Next> {
  const { config, reviewer, log, evicted } = place;
  const site = place.sites.get(pull.forge);
  if (!site?.allows(pull.repo))
    return { state: 'cancelled', reason: "The worker's config does not list the repository." };

  const target = site.pullRequest(pull.repo, pull.number);
  const look = async (signal: AbortSignal) => headOf(await (await target.connect(signal)).readPullRequest());
  const watch = watchReview(lease, config.takeover_after, look);
  const evict = () => watch.interrupt('draining');
  if (evicted.aborted) evict();
  evicted.addEventListener('abort', evict);
  try {
    const job: ReviewJob = {
      ...target,
      id,
      reasons: lease.demand,
      reviewed: lease.reviewed,
      attemptsLeft: config.attempts - lease.attempts,
      signal: watch.signal,
      onBegin: watch.begin,
      confirm: watch.confirm,
      warn: (warning) => log.warn({ warning }, 'Review warning'),
      isHandedOver: () => AFTER[watch.interruption() ?? 'superseded'].state === 'queued',
    };
    const outcome = await new ReviewAttempt(job, reviewer).run();
    // After an outage the lease may have run out, and storing the outcome needs it.
    await watch.confirm();
    return nextAfter(outcome, watch.interruption());
  } finally {
    evicted.removeEventListener('abort', evict);
    watch.end();
  }
}
