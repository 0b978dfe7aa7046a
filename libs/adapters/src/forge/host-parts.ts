import { ForgeError } from '@pragent/domain';
import * as z from 'zod';
import type { ForgeConnection } from './connection';
import type { HostConnection } from './hosting';

export function plainToken({ credentials, type }: HostConnection): string {
  if ('token' in credentials) return credentials.token;
  throw new ForgeError('unauthorized', `Only GitHub has apps. Give the ${type} forge a token.`);
}

/** Without a `repo`, it serves only the requests that name none. */
export const connectionWith = (
  { type, webUrl, apiUrl, retryDelayMs }: HostConnection,
  token: string,
  signal: AbortSignal,
  repo = '',
): ForgeConnection => ({ type, webUrl, apiUrl, retryDelayMs, token, signal, repo });

/** Keeps the first answer. Callers do not share a request, since one's signal would then end another's wait. */
export function keepAnswer<Answer>(ask: (signal: AbortSignal) => Promise<Answer>): typeof ask {
  let answer: Answer | undefined;
  return async (signal) => (answer ??= await ask(signal));
}

export const instant = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

/** An entry in GitHub's list of pull requests, and in Gitea's. */
export const listedPull = z.object({
  id: z.number(),
  number: z.number(),
  head: z.object({ sha: z.string() }),
  draft: z.boolean().default(false),
  created_at: instant,
  updated_at: instant,
});

export const summaryOf = ({ number, head, draft, created_at, updated_at }: z.infer<typeof listedPull>) => ({
  number,
  headId: head.sha,
  draft,
  createdAt: created_at,
  updatedAt: updated_at,
});
