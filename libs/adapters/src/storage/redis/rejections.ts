import type { RejectionStore } from '@pragent/domain';
import type { Redis } from 'ioredis';
import * as z from 'zod';
import { answered, keyOf, parseStored, runScript } from './connection';

/** A few more than a prompt has room for. */
const MAX_PER_REPOSITORY = 50;

const entrySchema = z.tuple([
  z.object({ pullRequest: z.string(), commentId: z.string() }),
  z.object({ file: z.string(), title: z.string(), severity: z.enum(['blocking', 'suggestion']), reason: z.string() }),
]);

/** A sorted set, scored by the microsecond of an entry's arrival. The entries of one place begin alike. */
const REPLACE = `
local opening, most, retention = ARGV[1], ARGV[2], ARGV[3]
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local standing = {}
for i = 4, #ARGV do
  standing[ARGV[i]] = true
  redis.call('ZADD', KEYS[1], 'NX', now + i, ARGV[i])
end
for _, entry in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
  if entry:sub(1, #opening) == opening and not standing[entry] then redis.call('ZREM', KEYS[1], entry) end
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - retention * 1e3)
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -most - 1)
redis.call('PEXPIRE', KEYS[1], retention)`;

export const redisRejections = (client: Redis, retentionMs: number): RejectionStore => ({
  async replace(repository, { pullRequest, commentId }, rejections) {
    const from = { pullRequest, commentId };
    const entries = rejections
      .slice(-MAX_PER_REPOSITORY)
      .map(({ file, title, severity, reason }) => JSON.stringify([from, { file, title, severity, reason }]));
    const args = [`[${JSON.stringify(from)},`, MAX_PER_REPOSITORY, retentionMs, ...entries];
    await runScript(client, REPLACE, [keyOf('rejections', repository)], args);
  },
  async recall(repository, exceptPullRequest) {
    const entries = await answered(client.zrevrange(keyOf('rejections', repository), 0, -1));
    return entries.flatMap((json) => {
      const entry = parseStored(entrySchema, json);
      return entry && entry[0].pullRequest !== exceptPullRequest ? [entry[1]] : [];
    });
  },
});
