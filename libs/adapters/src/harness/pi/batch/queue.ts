import { messageOf } from '@pragent/domain';
import { runBatch, type BatchTerms } from './run-batch';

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
