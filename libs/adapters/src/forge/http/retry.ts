import { setTimeout as sleep } from 'node:timers/promises';
import { duration, type ForgeError } from '@pragent/domain';
import { exchange, type Reply, type Request, type Transport } from './exchange';
import { cancelled, fault, isTransient, statusFault } from './faults';
import { rateLimitWait, retryAfter } from './rate-limit';

const MAX_ATTEMPTS = 4;
/** Over all the attempts of one request. */
const MAX_WAIT_MS = 150_000;

interface Setback {
  readonly error: ForgeError;
  readonly waitMs: number;
  readonly mayHaveHappened: boolean;
}

/**
 * Sends the request until it succeeds or fails for good. `lookFor` is asked after each attempt whose effect is unknown,
 * and what it finds stands in for the reply.
 */
export async function persist<Result>(
  transport: Transport,
  request: Request,
  read: (reply: Reply) => Result,
  lookFor?: () => Promise<Result | undefined>,
): Promise<Result> {
  let waitedMs = 0;
  for (let attempt = 1; ; attempt++) {
    const backoffMs = transport.retryDelayMs * 2 ** (attempt - 1);
    const outcome = await attemptOnce(transport, request, backoffMs);
    if (!('error' in outcome)) return read(outcome);

    waitedMs += outcome.waitMs;
    const givingUp = attempt === MAX_ATTEMPTS || waitedMs > MAX_WAIT_MS;
    // The wait comes before the search, so that a write still in progress has time to show.
    if (!givingUp) await pause(transport, request, outcome.waitMs);
    const found = outcome.mayHaveHappened ? await lookFor?.() : undefined;
    if (found !== undefined) return found;
    if (givingUp) throw outcome.error;
  }
}

/** Throws when another attempt would be of no use. */
async function attemptOnce(transport: Transport, request: Request, backoffMs: number): Promise<Reply | Setback> {
  let askedMs = 0;
  try {
    const reply = await exchange(transport, request);
    if (reply.status < 300) return reply;

    const waitMs = rateLimitWait(reply, transport.retryDelayMs);
    if (waitMs !== undefined) {
      const problem = `hit the rate limit (${reply.status})`;
      const error = fault('unavailable', request, problem, `Try again in ${duration(waitMs)}.`);
      return { error, waitMs, mayHaveHappened: false };
    }
    askedMs = retryAfter(reply) ?? 0;
    throw statusFault(transport, request, reply);
  } catch (error) {
    if (!isTransient(error)) throw error;
    return { error, waitMs: Math.max(backoffMs, askedMs), mayHaveHappened: true };
  }
}

async function pause({ signal }: Transport, request: Request, milliseconds: number): Promise<void> {
  try {
    await sleep(milliseconds, undefined, { signal });
  } catch (error) {
    throw cancelled(request, error);
  }
}
