import * as z from 'zod';
import type { Rejection } from '../model/history';
import { stateSchema } from '../model/state';

/** The storage did not answer. Trying again later may work. */
export class StorageError extends Error {
  override readonly name = 'StorageError';
}

/** For a `catch` that expects nothing else. */
export function storageError(error: unknown): StorageError {
  if (error instanceof StorageError) return error;
  throw error;
}

export const storedStateSchema = z.object({
  targetBranch: z.string(),
  /** Whether the summary comment is known to show this state. */
  isShown: z.boolean(),
  state: stateSchema,
});

export type StoredState = z.output<typeof storedStateSchema>;

/** One summary comment of one pull request. */
export interface StatePlace {
  /** The forge's `key`. */
  readonly pullRequest: string;
  readonly commentId: string;
}

export interface StateStore {
  /** A number above all that earlier reviews of this place were given. */
  takeTurn(place: StatePlace): Promise<number>;
  load(place: StatePlace): Promise<StoredState | undefined>;
  /** `false`, and nothing changes, when a review with a later turn has saved. */
  save(place: StatePlace, turn: number, stored: StoredState): Promise<boolean>;
}

export interface RejectionStore {
  /** Replaces all that came from this place, given oldest first. Those that were there keep their age. */
  replace(repository: string, from: StatePlace, rejections: readonly Rejection[]): Promise<void>;
  /** Those of the repository's other pull requests, newest first. Only so many are kept. */
  recall(repository: string, exceptPullRequest: string): Promise<Rejection[]>;
}

export const checkpointSchema = z.object({
  answer: z.unknown(),
  steps: z.array(
    z.object({
      step: z.int(),
      tokens: z.object({
        input: z.number(),
        output: z.number(),
        reasoning: z.number(),
        cacheRead: z.number(),
        cacheWrite: z.number(),
      }),
    }),
  ),
  toolCalls: z.array(z.object({ step: z.int(), name: z.string() })),
});

/** A finished run. */
export type Checkpoint = z.output<typeof checkpointSchema>;

export interface CheckpointStore {
  load(key: string): Promise<Checkpoint | undefined>;
  save(key: string, checkpoint: Checkpoint): Promise<void>;
}

/** The organisation's runs for a month and a repository's for a day, in UTC. */
export type BudgetScope = 'organisation' | 'repository' | 'pull_request' | 'review';

export interface Budget {
  readonly scope: BudgetScope;
  /** Whose it is, within the scope. Empty for the organisation. */
  readonly owner: string;
  /** `Infinity` only counts. */
  readonly limitUsd: number;
  /** What was spent before the ledger first heard of it. */
  readonly openingUsd?: number;
}

export interface Reservation {
  readonly id: string;
  readonly usd: number;
  readonly budgets: readonly Budget[];
  /** Milliseconds since the epoch. Picks the day and the month. */
  readonly at: number;
  /** If it is not settled by then, its worker is taken for dead, and no call waits for it. */
  readonly until: number;
}

type Admission =
  | { readonly kind: 'reserved' }
  /** Only the reservations of other calls stand in the way. */
  | { readonly kind: 'busy'; readonly scope: BudgetScope }
  /** Names the budget with the least left, were all calls in flight to cost nothing. */
  | { readonly kind: 'short'; readonly scope: BudgetScope; readonly leftUsd: number };

/** Calls in flight count at their reservations. */
export interface CurrentSpend {
  /** As in `2026-03`. */
  readonly month: string;
  readonly orgUsd: number;
  /** As in `2026-03-14`. */
  readonly day: string;
  /** On that day, highest first. */
  readonly repositories: readonly { readonly repository: string; readonly usd: number }[];
}

export interface SpendLedger {
  /** Charges all of the budgets or none, atomically across workers. Safe to repeat until it is settled. */
  reserve(reservation: Reservation): Promise<Admission>;
  /** Charges `usd` in place of the reservation. Does nothing for one that is settled, or was never made. */
  settle(reservation: Reservation, usd: number): Promise<void>;
  /** `undefined` when the ledger has not heard of it. */
  spentOn(pullRequest: string): Promise<number | undefined>;
  current(at: number): Promise<CurrentSpend>;
}

/**
 * What the server's workers share. Every method rejects promptly with a `StorageError` when it gets no answer, and may
 * then still take effect. A value that has expired or cannot be read is absent.
 */
export interface ServerStorage {
  readonly states: StateStore;
  readonly rejections: RejectionStore;
  readonly checkpoints: CheckpointStore;
  readonly spend: SpendLedger;
}

/** What the server adds to a review. */
export interface ServerTerms {
  readonly storage: ServerStorage;
  /** The same for every attempt at one job. */
  readonly reviewId: string;
  readonly budgets: { readonly orgMonthlyUsd?: number; readonly repoDailyUsd?: number };
}
