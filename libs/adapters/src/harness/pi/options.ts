import type { BatchQueue } from './batch/queue';

/** USD per million tokens. */
export interface ConfiguredPrice {
  readonly input: number;
  readonly output: number;
  readonly cache_read?: number;
  readonly cache_write?: number;
}

export interface PiOptions {
  readonly cacheTtl: '5m' | '1h';
  /** Replaces every model's context window. */
  readonly contextLimit?: number;
  readonly prices: Readonly<Record<string, ConfiguredPrice>>;
  /** The first of three waits, each twice the last. */
  readonly retryDelayMs: number;
  /** How long a provider may send nothing. */
  readonly stallMs: number;
  /** When present, every call waits in it, at half price. */
  readonly batches?: BatchQueue;
}
