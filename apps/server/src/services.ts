import type { ReviewWorker } from '@pragent/application';
import type { Redis } from 'ioredis';
import type { Config } from './config/read-config';
import type { Log } from './log';
import type { Metrics } from './metrics';
import type { Sites } from './sites';

/** What every role has. */
export interface Services {
  readonly config: Config;
  readonly version: string;
  readonly sites: Sites;
  /** Rejects at once during an outage. */
  readonly redis: Redis;
  readonly metrics: Metrics;
  readonly log: Log;
  /** Aborts when the process is told to stop. */
  readonly stopping: AbortSignal;
}

export interface WorkerServices {
  readonly reviewer: ReviewWorker;
  /** Waits an outage out. */
  readonly client: Redis;
}
