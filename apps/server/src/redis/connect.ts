import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';

const RECONNECT_MS = 250;

const OUTAGE_OPTIONS = {
  /** For a request that someone waits for: an outage is an error at once. */
  prompt: { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 3000 },
  /** For a review that has been paid for: it waits an outage out. */
  patient: { maxRetriesPerRequest: null },
} satisfies Record<string, RedisOptions>;

/** Reconnects for ever, and logs each outage once. `address` is a URL or a socket's path. */
export function connectRedis(address: string, kind: keyof typeof OUTAGE_OPTIONS, log: Logger): Redis {
  const client = new Redis(address, { ...OUTAGE_OPTIONS[kind], retryStrategy: () => RECONNECT_MS });
  let isDown = false;
  client.on('error', ({ message }) => {
    if (!isDown) log.error({ connection: kind, error: message }, 'Redis is unavailable');
    isDown = true;
  });
  client.on('ready', () => {
    if (isDown) log.info({ connection: kind }, 'Redis is back');
    isDown = false;
  });
  return client;
}
