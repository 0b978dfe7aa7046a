import type { ServerStorage } from '@pragent/domain';
import type { Redis } from 'ioredis';
import { redisCheckpoints } from './checkpoints';
import { DAY_MS } from './connection';
import { redisRejections } from './rejections';
import { redisSpend } from './spend';
import { redisStates } from './states';

/** The caller owns `client`, which must be of a single Redis: one script charges several budgets' keys. */
export function redisStorage(client: Redis, { retentionDays }: { readonly retentionDays: number }): ServerStorage {
  const retentionMs = Math.ceil(retentionDays * DAY_MS);
  return {
    states: redisStates(client, retentionMs),
    rejections: redisRejections(client, retentionMs),
    checkpoints: redisCheckpoints(client, retentionMs),
    spend: redisSpend(client, retentionMs),
  };
}
