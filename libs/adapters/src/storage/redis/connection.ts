import { messageOf, parseJson, StorageError } from '@pragent/domain';
import type { Redis } from 'ioredis';
import type * as z from 'zod';

const ANSWER_WITHIN_MS = 10_000;

/** The version changes when a value's form does, so that two releases can run side by side. */
export const keyOf = (kind: string, ...parts: readonly string[]): string =>
  ['pragent', 'v1', kind, ...parts.map(encodeURIComponent)].join(':');

/** A client may queue a command for as long as Redis is away. */
export function answered<Reply>(command: Promise<Reply>): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const fail = (cause: unknown) => reject(new StorageError(`Redis failed: ${messageOf(cause)}`, { cause }));
    const timer = setTimeout(fail, ANSWER_WITHIN_MS, `no answer within ${ANSWER_WITHIN_MS / 1000}s`);
    void command.then(resolve, fail).finally(() => clearTimeout(timer));
  });
}

export const runScript = (
  client: Redis,
  script: string,
  keys: readonly string[],
  args: readonly (string | number)[],
): Promise<unknown> => answered(client.eval(script, keys.length, ...keys, ...args));

/** `undefined` when it is missing or damaged. */
export const parseStored = <Value>(schema: z.ZodType<Value>, json: string | null): Value | undefined =>
  schema.safeParse(parseJson(json ?? '')).data;
