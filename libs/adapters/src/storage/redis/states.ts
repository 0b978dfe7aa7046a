import { storedStateSchema, type StatePlace, type StateStore } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { answered, keyOf, parseStored, runScript } from './connection';

const TAKE_TURN = `
local turn = redis.call('HINCRBY', KEYS[1], 'turns', 1)
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return turn`;

const SAVE = `
local turn, value, retention = unpack(ARGV)
local turns, savedBy = unpack(redis.call('HMGET', KEYS[1], 'turns', 'savedBy'))
if tonumber(savedBy or 0) > tonumber(turn) then return 0 end
-- The count starts again when the key has been lost.
redis.call('HSET', KEYS[1], 'turns', math.max(turns or 0, turn), 'savedBy', turn, 'value', value)
redis.call('PEXPIRE', KEYS[1], retention)
return 1`;

const keyFor = ({ pullRequest, commentId }: StatePlace) => keyOf('state', pullRequest, commentId);

export const redisStates = (client: Redis, retentionMs: number): StateStore => ({
  takeTurn: async (place) => z.int().parse(await runScript(client, TAKE_TURN, [keyFor(place)], [retentionMs])),
  load: async (place) => parseStored(storedStateSchema, await answered(client.hget(keyFor(place), 'value'))),
  save: async (place, turn, stored) =>
    (await runScript(client, SAVE, [keyFor(place)], [turn, JSON.stringify(stored), retentionMs])) === 1,
});
