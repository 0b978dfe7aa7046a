import {
  DAY_MS,
  dayOf,
  type Budget,
  type BudgetScope,
  type CurrentSpend,
  type Reservation,
  type SpendLedger,
} from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { answered, keyOf, runScript } from './connection';

/** Whole billionths of a dollar add up exactly. */
const UNITS_PER_USD = 1e9;

const units = (usd: number) => Math.round(usd * UNITS_PER_USD);
const storedUsd = z.coerce.number().transform((amount) => amount / UNITS_PER_USD);

/*
 * Each budget has two keys. A hash holds what each owner is charged, reservations included, so a crash leaves its
 * reservation charged. A sorted set holds the open reservations as "AMOUNT ID", scored by when they are given up.
 */
const RESERVE = `
local hold, amount, at, till, budgets = ARGV[1], ARGV[2], ARGV[3], ARGV[4], cjson.decode(ARGV[5])
if redis.call('ZSCORE', KEYS[2], hold) then return {'reserved'} end

local tightest, least
for i, budget in ipairs(budgets) do
  local charged = redis.call('HGET', KEYS[2 * i - 1], budget.owner) or budget.opening
  local left = budget.limit and budget.limit - charged
  if left and left < tonumber(amount) then
    for _, open in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2 * i], at, '+inf')) do left = left + open:match('^%d+') end
    if not least or left < least then tightest, least = budget.scope, left end
  end
end
if least then return {least < tonumber(amount) and 'short' or 'busy', tightest, math.max(least, 0)} end

for i, budget in ipairs(budgets) do
  redis.call('HSETNX', KEYS[2 * i - 1], budget.owner, budget.opening)
  redis.call('HINCRBY', KEYS[2 * i - 1], budget.owner, amount)
  redis.call('ZADD', KEYS[2 * i], till, hold)
  redis.call('PEXPIRE', KEYS[2 * i - 1], budget.life)
  redis.call('PEXPIRE', KEYS[2 * i], budget.life)
end
return {'reserved'}`;

const SETTLE = `
local hold, difference = ARGV[1], ARGV[2]
for i = 1, #KEYS / 2 do
  if redis.call('ZREM', KEYS[2 * i], hold) == 1 then redis.call('HINCRBY', KEYS[2 * i - 1], ARGV[2 + i], difference) end
end`;

const replySchema = z.union([
  z.tuple([z.literal('reserved')]),
  z.tuple([z.enum(['busy', 'short']), z.enum(['organisation', 'repository', 'pull_request', 'review']), storedUsd]),
]);

const monthOf = (at: number) => dayOf(at).slice(0, 7);

/** All repositories of a day share a hash, so that one command lists them. */
function hashOf({ scope, owner }: Pick<Budget, 'scope' | 'owner'>, at: number): string[] {
  if (scope === 'organisation') return [scope, monthOf(at)];
  return [scope, scope === 'repository' ? dayOf(at) : owner];
}

const keysOf = ({ budgets, at }: Reservation) =>
  budgets.flatMap((budget) => [
    keyOf('spend', ...hashOf(budget, at)),
    keyOf('held', ...hashOf(budget, at), budget.owner),
  ]);

const holdOf = ({ usd, id }: Reservation) => `${units(usd)} ${id}`;

const chargesOf = (client: Redis, scope: BudgetScope, owner: string, at: number) =>
  answered(client.hgetall(keyOf('spend', ...hashOf({ scope, owner }, at))));

export async function currentSpend(client: Redis, at: number): Promise<CurrentSpend> {
  const [month, day] = await Promise.all([
    chargesOf(client, 'organisation', '', at),
    chargesOf(client, 'repository', '', at),
  ]);
  const repositories = Object.entries(day)
    .map(([repository, amount]) => ({ repository, usd: storedUsd.parse(amount) }))
    .sort((a, b) => b.usd - a.usd);
  return { month: monthOf(at), orgUsd: storedUsd.parse(month[''] ?? 0), day: dayOf(at), repositories };
}

export function redisSpend(client: Redis, retentionMs: number): SpendLedger {
  // However short the retention, a period's spend lasts until the period ends.
  const lifeMs: Record<BudgetScope, number> = {
    organisation: 32 * DAY_MS,
    repository: 2 * DAY_MS,
    pull_request: retentionMs,
    review: retentionMs,
  };

  return {
    async reserve(reservation) {
      const { usd, at, until, budgets } = reservation;
      const terms = budgets.map(({ scope, owner, limitUsd, openingUsd = 0 }) => ({
        scope,
        owner,
        limit: Number.isFinite(limitUsd) ? units(limitUsd) : undefined,
        opening: String(units(openingUsd)),
        life: String(lifeMs[scope]),
      }));
      const args = [holdOf(reservation), units(usd), at, until, JSON.stringify(terms)];
      const [kind, scope, leftUsd] = replySchema.parse(await runScript(client, RESERVE, keysOf(reservation), args));
      if (kind === 'reserved') return { kind };
      return kind === 'busy' ? { kind, scope } : { kind, scope, leftUsd };
    },
    async settle(reservation, usd) {
      const owners = reservation.budgets.map(({ owner }) => owner);
      const args = [holdOf(reservation), units(usd) - units(reservation.usd), ...owners];
      await runScript(client, SETTLE, keysOf(reservation), args);
    },
    spentOn: async (pullRequest) =>
      storedUsd.optional().parse((await chargesOf(client, 'pull_request', pullRequest, 0))[pullRequest]),
    current: (at) => currentSpend(client, at),
  };
}
