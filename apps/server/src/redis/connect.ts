import { Redis, type RedisOptions } from 'ioredis';
import type { Log } from '../log';

const RECONNECT_MS = 250;

const MANNERS = {
  /** For a request that someone waits for: an outage is an error at once. */
  prompt: { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 3000 },
  /** For a review that has been paid for: it waits an outage out. */
  patient: { maxRetriesPerRequest: null },
} satisfies Record<string, RedisOptions>;

/** Reconnects for ever, and logs each outage once. `address` is a URL or a socket's path. */
export function connectRedis(address: string, manner: keyof typeof MANNERS, log: Log): Redis {
  const client = new Redis(address, { ...MANNERS[manner], retryStrategy: () => RECONNECT_MS });
  let isDown = false;
  client.on('error', ({ message }) => {
    if (!isDown) log.error({ connection: manner, error: message }, 'Redis is unavailable');
    isDown = true;
  });
  client.on('ready', () => {
    if (isDown) log.info({ connection: manner }, 'Redis is back');
    isDown = false;
  });
  return client;
}
