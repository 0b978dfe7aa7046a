import type { Person } from '@pragent/domain';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { Config } from '../config/read-config';
import { keys, type PullName } from '../redis/keys';
import { demandField } from './demand';
import { firstIdAt, newReviewId, type ReviewRecord } from './review-record';
import { scriptRunner } from './scripts';

export const QUEUE = 'reviews';
/** The name of a job that collects feedback. A review's job is named for its pull request. */
export const FEEDBACK_JOB = 'feedback';
export const DAY_MS = 86_400_000;

/** A stream of pushes puts a review off by at most this many debounce periods. */
const MOST_DEBOUNCES = 10;
const LOWEST_PRIORITY = 2 ** 21 - 1;

export interface ReviewWish extends PullName {
  readonly trigger: string;
  readonly sender?: Person;
  /** Only a hint: the worker asks the forge. */
  readonly headId?: string;
}

export interface Intake {
  /** Resolves to the id of the review that will serve the wish. Safe to repeat. */
  request(wish: ReviewWish): Promise<string>;
  /** Has any review of the pull request check whether it is still wanted. Resolves to whether there is one. */
  alert(pull: PullName): Promise<boolean>;
  /** Has a worker collect the feedback on a pull request. Resolves to false if that was never reviewed. */
  collectFeedback(pull: PullName): Promise<boolean>;
  /** Resolves to false if the review had already ended. */
  cancel(review: ReviewRecord): Promise<boolean>;
}

const requested = z.tuple([z.string(), z.number(), z.number()]);

export function createIntake(client: Redis, queue: Queue<PullName>, config: Config): Intake {
  const retentionMs = config.retention_days * DAY_MS;
  const run = scriptRunner(client, retentionMs);

  return {
    async request({ trigger, sender, headId: head, forge, repo, number }) {
      const pull = { forge, repo, number };
      const now = Date.now();
      const isUrgent = trigger === 'command' || trigger === 'api';
      const delay = isUrgent ? 0 : (config.debounce ?? 0);
      const [demand, demandValue] = demandField(trigger, sender);
      const times = { start: now + delay, latestStart: String(now + delay * MOST_DEBOUNCES) };
      const ids = { id: newReviewId(now), oldestId: firstIdAt(now - retentionMs) };
      const [id, backlog, joined] = requested.parse(
        await run('request', pull, { ...ids, ...times, trigger, head, isUrgent, demand, demandValue }),
      );

      // Each repository's first review goes before any other's second, so a busy one cannot starve the rest.
      const priority = trigger === 'command' ? 1 : Math.min(backlog, LOWEST_PRIORITY);
      // BullMQ ignores an id that it has, and adding it again mends a request that failed half-way.
      const job = await queue.add(`${repo}#${number}`, pull, { jobId: id, delay, priority });
      // Promoting fails when the job is not waiting out a delay, which is as good.
      if (joined && isUrgent) await job.promote().catch(() => undefined);
      return id;
    },
    alert: async (pull) => (await run('alert', pull, {})) === 1,
    async collectFeedback(pull) {
      if (!(await client.hexists(keys.pull(pull), 'reviewed'))) return false;
      await queue.add(FEEDBACK_JOB, pull, {
        // Joins one that is waiting. BullMQ allows no colon in an id.
        jobId: `${FEEDBACK_JOB}-${encodeURIComponent(keys.pull(pull))}`,
        removeOnComplete: true,
        priority: LOWEST_PRIORITY,
        attempts: config.attempts,
        backoff: { type: 'exponential', delay: config.backoff },
      });
      return true;
    },
    cancel: async (review) =>
      (await run('cancel', review, { id: review.id, reason: 'Cancelled through the API.' })) === 1,
  };
}
