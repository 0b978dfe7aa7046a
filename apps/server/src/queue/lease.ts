import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AttemptSpend, PullRequestHead, ReviewReasons } from '@pragent/application';
import { DAY_MS, type ReviewResult } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { Config } from '../config/read-config';
import type { PullName } from '../redis/keys';
import { scriptRunner } from './scripts';
import { figuresOf, reasonsIn, storeResult, type EndState } from './stored-reviews';

/** How soon a review asks again for a pull request that another one holds. */
const BUSY_MS = 500;

export interface ReviewEnding {
  readonly state: EndState;
  readonly reason?: string;
  readonly result?: ReviewResult;
  /** The revision that needs no further review. */
  readonly reviewed?: string;
}

/** One attempt's sole right to review a pull request. Once it is lost, nothing that the attempt stores counts. */
export interface Lease {
  readonly attempts: number;
  readonly reasons: ReviewReasons;
  /** The revision that was last reviewed. */
  readonly reviewed: string;
  /** Of the pull request. */
  readonly eventCount: string;
  /** `ended` when the review was cancelled. */
  renew(head: string | undefined): Promise<{ status: 'held' | 'ended' | 'lost'; eventCount?: string }>;
  /** Counts even if the lease is lost. Resolves to what no attempt had counted: `cost`, and tokens by kind. */
  countSpend(spend: AttemptSpend): Promise<Record<string, number>>;
  release(reason: string, countsAsAttempt: boolean): Promise<void>;
  /** Resolves to false if the lease was lost. */
  finish(ending: ReviewEnding): Promise<boolean>;
}

const beginning = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ended') }),
  z.object({ kind: z.literal('wait'), waitMs: z.number() }),
  z.object({
    kind: z.literal('begun'),
    fields: z.record(z.string(), z.string()),
    eventCount: z.string(),
    reviewed: z.string(),
  }),
]);
const renewal = z.tuple([z.enum(['held', 'ended', 'lost']), z.string().optional()]);

export async function takeLease(
  client: Redis,
  config: Config,
  id: string,
  pull: PullName,
): Promise<{ kind: 'ended' } | { kind: 'wait'; waitMs: number } | { kind: 'begun'; lease: Lease }> {
  const run = scriptRunner(client, config);
  const own = { id, token: randomUUID(), leaseMs: config.takeover_after };
  const begun = beginning.parse(JSON.parse(String(await run('begin', pull, { ...own, busyMs: BUSY_MS }))));
  if (begun.kind !== 'begun') return begun;

  const { attempts } = begun.fields;
  const lease: Lease = {
    attempts: Number(attempts),
    reasons: reasonsIn(begun.fields),
    reviewed: begun.reviewed,
    eventCount: begun.eventCount,
    async renew(head) {
      const [status, eventCount] = renewal.parse(await run('renew', pull, { ...own, attempts, head }));
      return { status, eventCount };
    },
    async countSpend({ result: { base, head, cost_usd, skills }, unrecorded }) {
      const amounts: Record<string, number> = cost_usd === null ? {} : { cost: cost_usd };
      for (const [kind, amount] of skills.flatMap(({ tokens }) => Object.entries(tokens))) {
        amounts[kind] = (amounts[kind] ?? 0) + amount;
      }
      const spend = {
        id,
        commits: `${base}..${head}`,
        amounts,
        unrecorded: unrecorded ? JSON.stringify(unrecorded) : '',
      };
      return z.record(z.string(), z.number()).parse(JSON.parse(String(await run('spend', pull, spend))));
    },
    async release(reason, counts) {
      await run('release', pull, { ...own, reason, counts });
    },
    async finish({ state, reason, result, reviewed }) {
      if (result) await storeResult(client, id, result, config.retention_days * DAY_MS);
      const fields = { reason, verdict: result?.status === 'completed' ? result.verdict : undefined };
      return (await run('finish', pull, { ...own, state, reviewed, fields, figures: figuresOf(result) })) === 1;
    },
  };
  return { kind: 'begun', lease };
}

export type Interruption = 'superseded' | 'closed' | 'cancelled' | 'lost' | 'draining';

const LONGEST_BEAT_MS = 1000;

interface ReviewWatch {
  readonly signal: AbortSignal;
  readonly interruption: () => Interruption | undefined;
  /** Tells the watch what is being reviewed. */
  readonly begin: (head: PullRequestHead) => void;
  /** Renews the lease now, and aborts `signal` if the review may not go on. */
  readonly confirm: () => Promise<void>;
  readonly interrupt: (why: Interruption) => void;
  readonly end: () => void;
}

/**
 * Keeps a lease alive, and stops its review when that is no longer wanted. Webhooks come late and out of order, so an
 * event only makes it ask the forge.
 */
export function watchReview(
  lease: Lease,
  leaseMs: number,
  look: (signal: AbortSignal) => Promise<PullRequestHead>,
): ReviewWatch {
  const [review, watching] = [new AbortController(), new AbortController()];
  let interruption: Interruption | undefined;
  let reviewing: PullRequestHead | undefined;
  let seenEvents: string | undefined = lease.eventCount;

  function interrupt(why: Interruption) {
    interruption ??= why;
    review.abort(why);
  }

  async function confirm() {
    const { status, eventCount } = await lease.renew(reviewing?.headId);
    if (status !== 'held') interrupt(status === 'lost' ? 'lost' : 'cancelled');
    if (interruption || !reviewing || eventCount === seenEvents) return;
    const { revision } = reviewing;
    seenEvents = eventCount;
    // Not awaited, since a slow forge must not cost the lease. If it fails, publishing still checks the head.
    look(watching.signal).then(
      (now) => {
        if (!now.isOpen) interrupt('closed');
        else if (now.revision !== revision) interrupt('superseded');
      },
      () => undefined,
    );
  }

  async function beat() {
    for (;;) {
      await sleep(Math.min(LONGEST_BEAT_MS, leaseMs / 4), undefined, { signal: watching.signal });
      await confirm().catch(() => undefined);
    }
  }
  beat().catch(() => undefined);

  return {
    signal: review.signal,
    interruption: () => interruption,
    begin: (head) => (reviewing = head),
    confirm,
    interrupt,
    end: () => watching.abort(),
  };
}
