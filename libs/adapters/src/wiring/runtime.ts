import type { Environment, Redactor, ReviewObserver } from '@pragent/domain';
import type { RunHistory } from '../run-history';
import type { Operator } from './operator';

/** What an app gives one review. */
export interface Runtime {
  readonly operator: Operator;
  readonly env: Environment;
  readonly version: string;
  readonly redactor: Redactor;
  readonly signal: AbortSignal;
  readonly observe: ReviewObserver;
  /** Absent when none is kept. */
  readonly history?: RunHistory;
}

export const warnerOf =
  ({ observe }: Pick<Runtime, 'observe'>) =>
  (message: string): void =>
    observe({ type: 'warning', message });
