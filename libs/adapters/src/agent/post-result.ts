import { setTimeout as sleep } from 'node:timers/promises';
import { duration, messageOf, plural } from '@pragent/domain';
import { afterAbort } from './after-abort';

export interface Receiver {
  readonly url: URL;
  readonly token: string;
}

export interface Patience {
  readonly requestMs: number;
  /** One for each retry. */
  readonly waitsMs: readonly number[];
  /** Once `signal` has aborted there is `totalMs` left, and one retry. */
  readonly stopping: { readonly signal: AbortSignal; readonly totalMs: number; readonly waitMs: number };
}

interface Setback {
  readonly problem: string;
  readonly isTransient: boolean;
}

const ALREADY_RECEIVED = 409;
const ADVICE: Readonly<Record<number, string>> = {
  401: '; check PRAGENT_RESULT_TOKEN',
  403: '; check PRAGENT_RESULT_TOKEN',
  413: '; let the receiver take a larger body, or lower --max-comment-size',
};

/** Rejects with the last problem when the receiver does not take the result. Safe to repeat. */
export async function postResult(
  receiver: Receiver,
  body: string,
  { requestMs, waitsMs, stopping }: Patience,
  warn: (message: string) => void,
): Promise<void> {
  const deadline = afterAbort(stopping.signal, stopping.totalMs);
  try {
    for (let attempt = 1, isLast = false; ; attempt++) {
      const setback = await postOnce(receiver, body, requestMs, deadline.signal);
      if (!setback) return;
      const waitMs = waitsMs[attempt - 1];
      if (!setback.isTransient || isLast || waitMs === undefined) {
        throw new Error(setback.problem + (attempt > 1 ? ` (${plural(attempt, 'attempt')})` : ''));
      }
      warn(`the result was not delivered, and will be sent again: ${setback.problem}`);
      const isCutShort = await sleep(waitMs, false, { signal: stopping.signal }).catch(() => true);
      if (isCutShort) await sleep(stopping.waitMs);
      isLast = isCutShort;
    }
  } finally {
    deadline.dispose();
  }
}

async function postOnce(
  { url, token }: Receiver,
  body: string,
  requestMs: number,
  deadline: AbortSignal,
): Promise<Setback | undefined> {
  const timeout = AbortSignal.timeout(requestMs);
  const request = new AbortController();
  try {
    const { status } = await fetch(url, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'user-agent': 'pragent' },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([request.signal, timeout, deadline]),
    });
    return setbackOf(status);
  } catch (error) {
    if (deadline.aborted) return { problem: 'no reply came within the grace period', isTransient: false };
    if (timeout.aborted) return { problem: `no reply came in ${duration(requestMs)}`, isTransient: true };
    const { cause = error } = error as Error;
    const { code = messageOf(cause) } = cause as NodeJS.ErrnoException;
    return { problem: `the connection failed (${code})`, isTransient: true };
  } finally {
    // The status says it all, so a body that never ends is not waited for.
    request.abort();
  }
}

function setbackOf(status: number): Setback | undefined {
  if (status < 300 || status === ALREADY_RECEIVED) return undefined;
  const advice = status < 400 ? '; redirects are not followed, so give --result-url the final address' : ADVICE[status];
  return { problem: `it answered HTTP ${status}${advice ?? ''}`, isTransient: status === 429 || status >= 500 };
}
