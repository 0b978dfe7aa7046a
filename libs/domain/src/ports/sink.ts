import type { ReviewRecord } from '../model/records';

export interface Sink {
  readonly name: string;
  /** Gets each review's records once, already redacted. A failure is a warning, and never fails the review. */
  write(records: readonly ReviewRecord[], signal: AbortSignal): void | Promise<void>;
}
