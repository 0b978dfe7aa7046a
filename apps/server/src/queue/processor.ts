import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { OnWorkerEvent, Processor, WorkerHost } from '@nestjs/bullmq';
import { Inject, type BeforeApplicationShutdown, type Type } from '@nestjs/common';
import { DelayedError, type Job } from 'bullmq';
import type { Services, WorkerServices } from '../services';
import type { PullName } from '../redis/keys';
import { INTAKE } from '../tokens';
import { attemptReview } from './attempt';
import { attemptCollection } from './feedback';
import { FEEDBACK_JOB, QUEUE, type Intake } from './intake';

/** The worker. Its decorator takes options that only the config knows, so the class is made here. */
export function reviewProcessor(services: Services, { reviewer, client }: WorkerServices): Type {
  const { config, log, stopping } = services;

  @Processor(QUEUE, {
    connection: client,
    concurrency: config.concurrency,
    lockDuration: config.takeover_after,
    stalledInterval: Math.ceil(config.takeover_after / 2),
    // Attempts are counted in the review's record, so that the last one can say on the pull request that it failed.
    maxStalledCount: Number.MAX_SAFE_INTEGER,
    runRetryDelay: 1000,
    skipVersionCheck: true,
  })
  class ReviewProcessor extends WorkerHost implements BeforeApplicationShutdown {
    private readonly eviction = new AbortController();

    constructor(@Inject(INTAKE) private readonly intake: Intake) {
      super();
      setMaxListeners(0, this.eviction.signal);
    }

    async process(job: Job<PullName>, token?: string): Promise<void> {
      const place = { ...services, reviewer, client, intake: this.intake, evicted: this.eviction.signal };
      const attempt = () =>
        job.name === FEEDBACK_JOB ? attemptCollection(job.data, place) : attemptReview(String(job.id), job.data, place);
      const waitMs = stopping.aborted ? 0 : await attempt();
      if (waitMs === undefined) return;
      await job.moveToDelayed(Date.now() + Math.ceil(waitMs), token);
      throw new DelayedError();
    }

    @OnWorkerEvent('error')
    onError({ message }: Error): void {
      // An outage is logged once, by the connection.
      if (client.status === 'ready') log.warn({ error: message }, 'Queue error');
    }

    @OnWorkerEvent('failed')
    onFailed(job: Job | undefined, { message }: Error): void {
      log.error({ run_id: job?.id, error: message }, 'Job failed');
    }

    /** Reviews get until the drain's end to finish. The rest go back to the queue, with their finished runs kept. */
    async beforeApplicationShutdown(): Promise<void> {
      const closed = this.worker.close();
      await Promise.race([closed, sleep(config.drain_timeout, undefined, { ref: false })]);
      this.eviction.abort();
      await closed;
    }
  }
  return ReviewProcessor;
}
