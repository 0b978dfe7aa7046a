version: 1
description: Keep sessions in the shared cache, so that they survive a restart
before:
  src/cache.ts: |
    import { redis } from './redis';

    export async function get<T>(key: string): Promise<T | undefined> {
      const stored = await redis.get(key);
      return stored === null ? undefined : (JSON.parse(stored) as T);
    }

    export async function put(key: string, value: unknown, ttl: number): Promise<void> {
      await redis.set(key, JSON.stringify(value), 'EX', ttl);
    }
  src/sessions.ts: |
    import { randomUUID } from 'node:crypto';

    const LIFETIME = 30 * 60 * 1000;
    const sessions = new Map<string, { userId: string }>();

    export async function openSession(userId: string): Promise<string> {
      const id = randomUUID();
      sessions.set(id, { userId });
      setTimeout(() => sessions.delete(id), LIFETIME).unref();
      return id;
    }

    export async function userOf(id: string): Promise<string | undefined> {
      return sessions.get(id)?.userId;
    }
after:
  src/sessions.ts: |
    import { randomUUID } from 'node:crypto';
    import * as cache from './cache';

    const LIFETIME = 30 * 60 * 1000;
    const keyOf = (id: string) => `session:${id}`;

    export async function openSession(userId: string): Promise<string> {
      const id = randomUUID();
      await cache.put(keyOf(id), { userId }, LIFETIME);
      return id;
    }

    export async function userOf(id: string): Promise<string | undefined> {
      const session = await cache.get<{ userId: string }>(keyOf(id));
      return session?.userId;
    }
expected:
  - file: src/sessions.ts
    quote: await cache.put(keyOf(id), { userId }, LIFETIME);
    issue: LIFETIME is in milliseconds but cache.put takes seconds, so a session lasts about 21 days and not 30 minutes.
    or:
      - { file: src/sessions.ts, quote: const LIFETIME }
      - { file: src/cache.ts, quote: await redis.set }
