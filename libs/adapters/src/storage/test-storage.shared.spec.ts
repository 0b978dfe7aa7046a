import { afterEach } from '@jest/globals';
import { Redis } from 'ioredis';
import { useService } from '@pragent/testing/services';
import { redisStorage } from './redis';

const clients = [];
afterEach(() => clients.splice(0).forEach((client) => client.disconnect()));

/** A client that lasts until the test ends. */
export function connect(url, options = {}) {
  clients.push(new Redis(url, options).on('error', () => undefined));
  return clients.at(-1);
}

/** Several connections to one empty corner of the shared Redis. */
export async function openStorages(count) {
  const { url } = await useService('redis');
  const keyPrefix = `${crypto.randomUUID()}:`;
  return Array.from({ length: count }, () => redisStorage(connect(url, { keyPrefix }), { retentionDays: 30 }));
}
