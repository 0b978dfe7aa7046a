import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@pragent/domain';
import * as z from 'zod';

/** Calls that are made within this time of the first share its batch, and so its polling. */
const GATHER_MS = 200;

interface Waiting {
  readonly params: object;
  readonly signal: AbortSignal;
  readonly onAlive: () => void;
  readonly resolve: (response: Response) => void;
  readonly reject: (error: unknown) => void;
}

/** Answers requests for Anthropic's Messages from its Message Batches, with the stream that they would have had. */
export class BatchQueue {
  private readonly gathering = new Map<string, Waiting[]>();

  constructor(private readonly firstPollMs: number) {}

  /** A `fetch` for one call. `onAlive` is told each time that the provider reports on the batch. */
  through(send: typeof fetch, signal: AbortSignal, onAlive: () => void): typeof fetch {
    return (url, init) =>
      new Promise((resolve, reject) => {
        const params = { ...(JSON.parse(init?.body as string) as object), stream: undefined };
        const headers = new Headers(init?.headers);
        const terms = { send, url: `${url as string}/batches`, headers, firstPollMs: this.firstPollMs };
        signal.addEventListener('abort', () => reject(new Error(messageOf(signal.reason))));
        this.add(terms, { params, signal, onAlive, resolve, reject });
      });
  }

  private add(terms: BatchTerms, call: Waiting): void {
    // A beta header holds for a whole batch.
    const kind = terms.headers.get('anthropic-beta') ?? '';
    const calls = this.gathering.get(kind) ?? [];
    this.gathering.set(kind, calls);
    if (calls.push(call) > 1) return;
    setTimeout(() => {
      this.gathering.delete(kind);
      void submit(
        terms,
        calls.filter(({ signal }) => !signal.aborted),
      );
    }, GATHER_MS);
  }
}

async function submit(terms: BatchTerms, calls: readonly Waiting[]): Promise<void> {
  if (calls.length === 0) return;
  const unwanted = new AbortController();
  for (const { signal } of calls) {
    signal.addEventListener('abort', () => calls.every((call) => call.signal.aborted) && unwanted.abort());
  }
  try {
    const onAlive = () => calls.forEach((call) => call.onAlive());
    const responseTo = await runBatch(
      calls.map(({ params }) => params),
      terms,
      unwanted.signal,
      onAlive,
    );
    calls.forEach(({ resolve }, index) => resolve(responseTo(index)));
  } catch (error) {
    for (const { reject } of calls) reject(error);
  }
}

/** Well under the time after which a silent provider is given up. */
const LONGEST_POLL_MS = 30_000;
const REQUEST_MS = 120_000;

interface BatchTerms {
  readonly send: typeof fetch;
  /** Of `/v1/messages/batches`. The batch's own `results_url` is not used, so that the key goes nowhere else. */
  readonly url: string;
  readonly headers: Headers;
  readonly firstPollMs: number;
}

const batchSchema = z.object({ id: z.string(), processing_status: z.string() });

/** Sends one batch and waits for its end. Gives the response to each request, by its index. */
async function runBatch(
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

const block = z.looseObject({ type: z.string() });
const message = z.looseObject({
  content: z.array(block),
  stop_reason: z.string().nullable(),
  usage: z.looseObject({}),
});

const line = z.object({
  custom_id: z.string(),
  result: z.union([
    z.object({ type: z.literal('succeeded'), message }),
    z.object({ type: z.literal('errored'), error: z.looseObject({ error: z.looseObject({ type: z.string() }) }) }),
    z.object({ type: z.enum(['canceled', 'expired']) }),
  ]),
});

/** The status that each error has outside a batch. The others are worth another try. */
const STATUSES = new Map([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['request_too_large', 413],
  ['rate_limit_error', 429],
]);

const streamOf = ({ content, usage, ...delta }: z.output<typeof message>) =>
  [
    ...content.map((whole, index) => ({ type: 'content_block_start', index, content_block: whole })),
    { type: 'message_delta', delta, usage },
    { type: 'message_stop' },
  ]
    .map((event) => `data: ${JSON.stringify(event)}\n\n`)
    .join('');

/** Reads a batch's results, which come in any order. Throws if they are not whole. */
function readResults(text: string): (index: number) => Response {
  const lines = text
    .trim()
    .split('\n')
    .map((json) => line.parse(JSON.parse(json)));
  const results = new Map(lines.map(({ custom_id: id, result }) => [id, result]));
  return (index) => {
    const result = results.get(String(index));
    if (!result) throw new Error('the batch ended without a result for this request');
    if (result.type === 'succeeded') return new Response(streamOf(result.message));
    if (result.type === 'errored')
      return Response.json(result.error, { status: STATUSES.get(result.error.error.type) ?? 500 });
    // Someone who cancels a batch does not want it sent again.
    const status = result.type === 'expired' ? 408 : 400;
    return Response.json({ error: { message: `The request in the batch is ${result.type}.` } }, { status });
  };
}
