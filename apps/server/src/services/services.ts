import type { ReviewWorker } from '@pragent/application';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { Config } from '../config/read-config';
import type { ServedForge } from './forges';
import type { Metrics } from './metrics';

/** What every role has. */
export interface Services {
  readonly config: Config;
  readonly version: string;
  /** By id. */
  readonly forges: ReadonlyMap<string, ServedForge>;
  /** Rejects at once during an outage. */
  readonly redis: Redis;
  readonly metrics: Metrics;
  readonly log: Logger;
  /** Aborts when the process is told to stop. */
  readonly stopping: AbortSignal;
}

/** Nest's token for them. The bundler emits no decorator metadata, so every injection names its token. */
export const SERVICES = Symbol('services');

/** What a worker has besides. */
export interface WorkerServices extends Services {
  readonly worker: ReviewWorker;
  /** Waits an outage out. */
  readonly patientRedis: Redis;
}
