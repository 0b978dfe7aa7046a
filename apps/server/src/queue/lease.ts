import { randomUUID } from 'node:crypto';
import type { AttemptSpend, ReviewReasons } from '@pragent/application';
import type { ReviewResult } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { Config } from '../config/read-config';
import type { PullName } from '../redis/keys';
import { scriptRunner } from './scripts';
import { DAY_MS, figuresOf, reasonsIn, storeResult, type EndState } from './stored-reviews';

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
