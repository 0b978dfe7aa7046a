import { AsyncResource } from 'node:async_hooks';
import type { AssistantMessage } from '@mariozechner/pi-ai';
import { promptTokens, type Tokens } from '@pragent/domain';
import { unlessAborted } from '../../system/waiting';
import { watching, type FetchWatcher } from '../shared/watch-fetch';
import { incompleteFault, neverSent, reportedFault, statusFault, stoppedFault, type Fault } from './faults';
import { collectReply, type ModelReply } from './reply';
import { startStream, type ModelCall } from './start-stream';
import { digestBedrock, loadBedrock } from './wire/bedrock';
import type { Digest } from './wire/digest';
import { digestStream, writeStream } from './wire/event-stream';
import { exchange, type Exchange, type ExchangeHooks } from './wire/exchange';

interface Bill {
  readonly usage: Tokens | 'unbilled' | 'unknown';
  /** What the provider reported, even of a response that broke off. */
  readonly tokens?: Tokens;
}

export type Attempt = Bill &
  ({ readonly reply: ModelReply; readonly fault?: undefined } | { readonly reply?: ModelReply; readonly fault: Fault });

function billOf({ tokens, ending }: Digest): Bill {
  // No prompt is empty, so zeros mean that the provider does not count.
  if (!tokens || promptTokens(tokens) === 0) return { usage: 'unknown' };
  return { tokens, usage: ending.kind === 'finished' || ending.kind === 'stopped' ? tokens : 'unknown' };
}

const errorOf = (message: AssistantMessage | undefined) => message?.errorMessage ?? 'The request was not sent.';

function readOverHttp(seen: Exchange, digest: Digest, reply: ModelReply | undefined, maxTokens: number): Attempt {
  const { response, body } = seen;
  const { ending } = digest;
  if (response && !response.ok) return { usage: 'unbilled', fault: statusFault(response, body) };
  const isPage = !seen.began && response?.headers.get('content-type')?.startsWith('text/html');
  const attempt = { reply, ...(isPage || neverSent(seen) ? { usage: 'unbilled' as const } : billOf(digest)) };
  if (ending.kind === 'cut') return { ...attempt, fault: incompleteFault(seen) };
  if (ending.kind === 'error') return { ...attempt, fault: reportedFault(ending.detail, 'stream') };
  if (ending.kind === 'stopped') return { ...attempt, fault: stoppedFault(ending.reason, maxTokens) };
  if (reply && reply.message.errorMessage === undefined) return { ...attempt, reply };
  return { ...attempt, fault: { kind: 'transient', detail: errorOf(reply?.message) } };
}

/** The whole response is read and checked before pi sees any of it. */
async function callOverHttp(call: ModelCall, watch: ExchangeHooks): Promise<Attempt> {
  const { connection, model } = call.target;
  let pending: Promise<{ seen: Exchange; digest: Digest }> | undefined;
  const watcher: FetchWatcher = async (send, ...request) => {
    const sender = call.options.batches?.through(send, watch.signal, watch.onBytes) ?? send;
    pending ??= exchange(sender, request, connection, watch).then((seen) => ({
      seen,
      digest: digestStream(model.api, seen.body),
    }));
    const { seen, digest } = await pending;
    // The SDKs would print what they cannot read, unredacted.
    if (!seen.began || digest.ending.kind === 'cut') throw new Error('The response is incomplete.');
    const body = digest.replay ? writeStream(digest.replay) : seen.body;
    return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
  };

  const events = watching(watcher, () => startStream(call, watch.signal));
  const reply = await unlessAborted(collectReply(events), watch.signal);
  if (!pending) return { usage: 'unbilled', fault: { kind: 'permanent', detail: errorOf(reply?.message) } };
  const { seen, digest } = await pending;
  return readOverHttp(seen, digest, reply, model.maxTokens);
}

async function callBedrock(call: ModelCall, watch: ExchangeHooks): Promise<Attempt> {
  await loadBedrock();
  const seen = { began: false };
  const collecting = collectReply(startStream(call, watch.signal), ({ type }) => {
    watch.onBytes();
    if (type !== 'start') return;
    seen.began = true;
    watch.onBegin();
  });
  const reply = await unlessAborted(collecting, watch.signal);
  const cut = { kind: 'transient', detail: 'The stream from Bedrock ended before the answer was complete.' } as const;
  if (!reply) return { usage: 'unknown', fault: cut };

  const digest = digestBedrock(reply.message);
  const { ending } = digest;
  const attempt = { reply, ...billOf(digest) };
  if (ending.kind === 'finished') return attempt;
  if (ending.kind === 'cut') return { ...attempt, fault: cut };
  if (ending.kind === 'stopped') return { ...attempt, fault: stoppedFault(ending.reason, call.target.model.maxTokens) };
  return { reply, usage: seen.began ? 'unknown' : 'unbilled', fault: reportedFault(ending.detail, 'bedrock') };
}

/** One request. It ends promptly when `signal` aborts or the provider falls silent. */
export async function callModel(call: ModelCall, signal: AbortSignal, onBegin: () => void): Promise<Attempt> {
  const { stallMs } = call.options;
  const stop = new AbortController();
  const abort = () => stop.abort();
  const silence = setTimeout(abort, stallMs);
  signal.addEventListener('abort', abort);
  try {
    const send = call.target.model.api === 'bedrock-converse-stream' ? callBedrock : callOverHttp;
    // Bound to the caller's context, so that a request made by `onBegin` is not taken for the model's.
    const watch = { signal: stop.signal, onBytes: () => silence.refresh(), onBegin: AsyncResource.bind(onBegin) };
    const attempt = await send(call, watch);
    if (!attempt.fault || attempt.fault.status !== undefined || !stop.signal.aborted) return attempt;
    const detail = signal.aborted ? 'The run was stopped.' : `The provider sent nothing for ${stallMs / 1000}s.`;
    return { ...attempt, fault: { kind: 'transient', detail } };
  } finally {
    clearTimeout(silence);
    signal.removeEventListener('abort', abort);
  }
}
