import { randomUUID } from 'node:crypto';
import type { ReviewReasons } from '@pragent/application';
import type { ReviewResult } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { Config } from '../config/read-config';
import type { PullName } from '../redis/keys';
import { figuresOf, storeResult } from './archive';
import { demandIn } from './demand';
import { DAY_MS } from './intake';
import type { EndState } from './review-record';
import { scriptRunner } from './scripts';

/** How soon a review asks again for a pull request that another one holds. */
const BUSY_MS = 500;

export interface Ending {
  readonly state: EndState;
  readonly reason?: string;
  readonly result?: ReviewResult;
  /** The revision that needs no further review. */
  readonly reviewed?: string;
}

/** One attempt's sole right to review a pull request. Once it is lost, nothing that the attempt stores counts. */
export interface Lease {
  readonly attempts: number;
  readonly demand: ReviewReasons;
  /** The revision that was last reviewed. */
  readonly reviewed: string;
  /** Changes with every event on the pull request. */
  readonly news: string;
  /** `ended` when the review was cancelled. */
  renew(head: string | undefined): Promise<{ status: 'held' | 'ended' | 'lost'; news?: string }>;
  release(reason: string, countsAsAttempt: boolean): Promise<void>;
  /** Resolves to false if the lease was lost. */
  finish(ending: Ending): Promise<boolean>;
}

const beginning = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ended') }),
  z.object({ kind: z.literal('wait'), waitMs: z.number() }),
  z.object({
    kind: z.literal('begun'),
    fields: z.record(z.string(), z.string()),
    news: z.string(),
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
  const retentionMs = config.retention_days * DAY_MS;
  const run = scriptRunner(client, retentionMs);
  const own = { id, token: randomUUID(), leaseMs: config.takeover_after };
  const begun = beginning.parse(JSON.parse(String(await run('begin', pull, { ...own, busyMs: BUSY_MS }))));
  if (begun.kind !== 'begun') return begun;

  const { attempts } = begun.fields;
  const lease: Lease = {
    attempts: Number(attempts),
    demand: demandIn(begun.fields),
    reviewed: begun.reviewed,
    news: begun.news,
    async renew(head) {
      const [status, news] = renewal.parse(await run('renew', pull, { ...own, attempts, head }));
      return { status, news };
    },
    async release(reason, counts) {
      await run('release', pull, { ...own, reason, counts });
    },
    async finish({ state, reason, result, reviewed }) {
      if (result) await storeResult(client, id, result, retentionMs);
      const fields = { reason, verdict: result?.status === 'completed' ? result.verdict : undefined };
      return (await run('finish', pull, { ...own, state, reviewed, fields, figures: figuresOf(result) })) === 1;
    },
  };
  return { kind: 'begun', lease };
}
