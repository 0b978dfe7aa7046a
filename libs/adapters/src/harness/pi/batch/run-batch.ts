import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { readResults } from './results';

/** Well under the time after which a silent provider is given up. */
const LONGEST_POLL_MS = 30_000;
const REQUEST_MS = 120_000;

export interface BatchTerms {
  readonly send: typeof fetch;
  /** Of `/v1/messages/batches`. The batch's own `results_url` is not used, so that the key goes nowhere else. */
  readonly url: string;
  readonly headers: Headers;
  readonly firstPollMs: number;
}

const batchSchema = z.object({ id: z.string(), processing_status: z.string() });

/** Sends one batch and waits for its end. Gives the response to each request, by its index. */
export async function runBatch(
  requests: readonly object[],
  { send, url, headers, firstPollMs }: BatchTerms,
  unwanted: AbortSignal,
  onAlive: () => void,
): Promise<(index: number) => Response> {
  const ask = (path: string, init?: RequestInit) =>
    send(url + path, { headers, redirect: 'manual', signal: AbortSignal.timeout(REQUEST_MS), ...init });

  const body = JSON.stringify({ requests: requests.map((params, index) => ({ custom_id: String(index), params })) });
  const created = await ask('', { method: 'POST', body });
  if (!created.ok) {
    const refusal = await created.text();
    return () => new Response(refusal, created);
  }
  const path = `/${encodeURIComponent(batchSchema.parse(await created.json()).id)}`;

  async function poll(): Promise<ReturnType<typeof readResults> | undefined> {
    const { processing_status: status } = batchSchema.parse(await (await ask(path)).json());
    const results = status === 'ended' ? readResults(await (await ask(`${path}/results`)).text()) : undefined;
    onAlive();
    return results;
  }

  try {
    for (let wait = firstPollMs; ; wait = Math.min(wait * 2, LONGEST_POLL_MS)) {
      await sleep(wait, undefined, { signal: unwanted });
      // The batch is paid for, so a poll that fails is only made again.
      const results = await poll().catch(() => undefined);
      if (results) return results;
    }
  } catch (error) {
    await ask(`${path}/cancel`, { method: 'POST' });
    throw error;
  }
}
