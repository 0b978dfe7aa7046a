import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';

export async function queueCounts(
  queue: Queue,
  redis: Redis,
): Promise<Record<'waiting' | 'delayed' | 'active', number>> {
  // A queue that has never been connected would wait for Redis.
  await redis.ping();
  const counts = await queue.getJobCounts('waiting', 'prioritized', 'delayed', 'active');
  const { waiting = 0, prioritized = 0, delayed = 0, active = 0 } = counts;
  return { waiting: waiting + prioritized, delayed, active };
}
