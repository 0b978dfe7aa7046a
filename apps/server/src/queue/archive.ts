import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { ReviewResult } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { keys } from '../redis/keys';
import { DAY_MS } from './intake';
import { reviewRecord, type ReviewRecord } from './review-record';

const counts = z.record(z.string(), z.number());

export const figuresSchema = z.object({
  states: counts.describe('Reviews that ended, by state'),
  verdicts: counts,
  tiers: counts,
  findings: counts.describe('Findings shown, by severity. A carried finding counts in each review'),
  cost_usd: z.number().describe('Of the results whose models have a price'),
});

/** What one result adds to its day's figures. */
export function figuresOf(result: ReviewResult | undefined): Record<string, number> {
  if (result?.status !== 'completed') return {};
  const shown = result.skills.flatMap(({ findings }) => findings).filter(({ duplicate_of }) => !duplicate_of);
  const blocking = shown.filter(({ severity }) => severity === 'blocking').length;
  return {
    [`verdict:${result.verdict}`]: 1,
    [`tier:${result.tier ?? 'none'}`]: 1,
    'finding:blocking': blocking,
    'finding:suggestion': shown.length - blocking,
    cost: result.cost_usd ?? 0,
  };
}

export async function storeResult(client: Redis, id: string, result: ReviewResult, retentionMs: number): Promise<void> {
  await client.set(keys.result(id), await promisify(gzip)(JSON.stringify(result)), 'PX', retentionMs);
}

/** Reads what is kept of reviews. */
export function createArchive(client: Redis) {
  async function find(id: string): Promise<ReviewRecord | undefined> {
    const fields = await client.hgetall(keys.review(id));
    return 'id' in fields ? reviewRecord.parse(fields) : undefined;
  }

  return {
    find,

    async resultOf(id: string): Promise<unknown> {
      const packed = await client.getBuffer(keys.result(id));
      return packed && JSON.parse((await promisify(gunzip)(packed)).toString());
    },

    /** Newest first. */
    async list({ repo, cursor, limit }: { repo?: string; cursor?: string; limit: number }) {
      const ids = await client.zrevrangebylex(
        keys.index(repo),
        cursor ? `(${cursor}` : '+',
        '-',
        'LIMIT',
        0,
        limit + 1,
      );
      const page = await Promise.all(ids.slice(0, limit).map(find));
      const next = ids.length > limit ? ids[limit - 1] : undefined;
      return { reviews: page.filter((review) => review !== undefined), next_cursor: next ?? null };
    },

    /** Of today, in UTC, and the days before it. */
    async figures(days: number): Promise<z.output<typeof figuresSchema>> {
      const times = Array.from({ length: days }, (_, day) => Date.now() - day * DAY_MS);
      const totals = new Map<string, number>();
      for (const day of await Promise.all(times.map((time) => client.hgetall(keys.figures(time))))) {
        for (const [field, amount] of Object.entries(day)) totals.set(field, (totals.get(field) ?? 0) + Number(amount));
      }
      const under = (prefix: string) =>
        Object.fromEntries(
          [...totals]
            .filter(([field]) => field.startsWith(prefix))
            .map(([field, n]) => [field.slice(prefix.length), n]),
        );
      return {
        states: under('state:'),
        verdicts: under('verdict:'),
        tiers: under('tier:'),
        findings: under('finding:'),
        cost_usd: totals.get('cost') ?? 0,
      };
    },
  };
}

export type Archive = ReturnType<typeof createArchive>;
