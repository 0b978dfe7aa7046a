import { checkpointSchema, type CheckpointStore } from '@pragent/domain';
import type { Redis } from 'ioredis';
import { answered, DAY_MS, keyOf, parseStored } from './connection';

/** A checkpoint serves only the retries of one job, so it is kept for a day at most. */
export const redisCheckpoints = (client: Redis, retentionMs: number): CheckpointStore => ({
  load: async (key) => parseStored(checkpointSchema, await answered(client.get(keyOf('checkpoint', key)))),
  async save(key, checkpoint) {
    const lifeMs = Math.min(retentionMs, DAY_MS);
    await answered(client.set(keyOf('checkpoint', key), JSON.stringify(checkpoint), 'PX', lifeMs));
  },
});
