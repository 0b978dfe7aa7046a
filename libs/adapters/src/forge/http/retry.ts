import { setTimeout as sleep } from 'node:timers/promises';
import { duration, type ForgeError } from '@pragent/domain';
import {
  cancelled,
  fault,
  isTransient,
  networkFault,
  statusFault,
  type ApiReply,
  type ApiRequest,
  type HttpSettings,
} from './faults';

const MAX_ATTEMPTS = 4;
/** Over all the attempts of one request. */
const MAX_WAIT_MS = 150_000;

interface FailedAttempt {
  readonly error: ForgeError;
  readonly waitMs: number;
  readonly mayHaveHappened: boolean;
}

/**
 * Sends the request until it succeeds or fails for good. `lookFor` is asked after each attempt whose effect is unknown,
 * and what it finds stands in for the reply.
 */
export async function sendWithRetries<Result>(
  settings: HttpSettings,
  request: ApiRequest,
  read: (reply: ApiReply) => Result,
  lookFor?: () => Promise<Result | undefined>,
): Promise<Result> {
  let waitedMs = 0;
  for (let attempt = 1; ; attempt++) {
    const backoffMs = settings.retryDelayMs * 2 ** (attempt - 1);
    const outcome = await attemptOnce(settings, request, backoffMs);
    if (!('error' in outcome)) return read(outcome);

    waitedMs += outcome.waitMs;
    const givingUp = attempt === MAX_ATTEMPTS || waitedMs > MAX_WAIT_MS;
    // The wait comes before the search, so that a write still in progress has time to show.
    if (!givingUp) await pause(settings, request, outcome.waitMs);
    const found = outcome.mayHaveHappened ? await lookFor?.() : undefined;
    if (found !== undefined) return found;
    if (givingUp) throw outcome.error;
  }
}

/** Throws when another attempt would be of no use. */
async function attemptOnce(
  settings: HttpSettings,
  request: ApiRequest,
  backoffMs: number,
): Promise<ApiReply | FailedAttempt> {
  let askedMs = 0;
  try {
    const reply = await followRedirects(settings, request);
    if (reply.status < 300) return reply;

    const waitMs = rateLimitWait(reply, settings.retryDelayMs);
    if (waitMs !== undefined) {
      const problem = `hit the rate limit (${reply.status})`;
      const error = fault('unavailable', request, problem, `Try again in ${duration(waitMs)}.`);
      return { error, waitMs, mayHaveHappened: false };
    }
    askedMs = retryAfter(reply) ?? 0;
    throw statusFault(settings, request, reply);
  } catch (error) {
    if (!isTransient(error)) throw error;
    return { error, waitMs: Math.max(backoffMs, askedMs), mayHaveHappened: true };
  }
}

const pause = ({ signal }: HttpSettings, request: ApiRequest, milliseconds: number): Promise<void> =>
  sleep(milliseconds, undefined, { signal }).catch((error: unknown) => Promise.reject(cancelled(request, error)));

/** GitHub asks for a minute when it names no time, which this makes of a first delay of one second. */
const UNTIMED_FACTOR = 60;
const UNTIMED_MAX_MS = 60_000;

/** How long the forge asks us to wait, or `undefined` when the reply is no rate limit. */
export function rateLimitWait(reply: ApiReply, retryDelayMs: number): number | undefined {
  const { status, headers, text } = reply;
  const spent = headers.get('x-ratelimit-remaining') === '0';
  // GitHub also signals its limits with 403: https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
  const limited = spent || headers.has('retry-after') || /rate limit|abuse detection/i.test(text);
  if (status !== 429 && !(status === 403 && limited)) return undefined;

  const reset = spent ? Number(headers.get('x-ratelimit-reset') ?? NaN) * 1000 : NaN;
  const wait = retryAfter(reply) ?? untilTime(reset, reply) ?? Math.min(retryDelayMs * UNTIMED_FACTOR, UNTIMED_MAX_MS);
  return Math.max(wait, retryDelayMs);
}

function retryAfter(reply: ApiReply): number | undefined {
  const value = reply.headers.get('retry-after') ?? '';
  return /^\d+$/.test(value) ? Number(value) * 1000 : untilTime(Date.parse(value), reply);
}

/** By the forge's clock, which may differ from ours. */
function untilTime(time: number, { headers }: ApiReply): number | undefined {
  return Number.isNaN(time) ? undefined : time - (Date.parse(headers.get('date') ?? '') || Date.now());
}

const MAX_REDIRECTS = 5;
const MOVED = [301, 307, 308];
/** After a write, these may mean that it is done, so only a read follows them. */
const LOOK_ELSEWHERE = [302, 303];

/** One attempt. Resolves to a reply of any status, and never leaves the API's origin. */
async function followRedirects(settings: HttpSettings, request: ApiRequest): Promise<ApiReply> {
  const { origin } = new URL(settings.apiUrl);
  const redirects = request.method === 'GET' ? [...MOVED, ...LOOK_ELSEWHERE] : MOVED;
  let { url } = request;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (url.origin !== origin) {
      const problem = `leads to ${url.origin}, and the token goes only to ${origin}`;
      throw fault('rejected', request, problem, 'If the forge has moved, use its new address.');
    }
    const reply = await fetchReply(settings, { ...request, url });
    const location = reply.headers.get('location');
    if (!redirects.includes(reply.status) || location === null || !URL.canParse(location, url.href)) return reply;
    url = new URL(location, url);
  }
  throw fault('rejected', request, `was redirected more than ${MAX_REDIRECTS} times`, "Check the forge's address.");
}

async function fetchReply(settings: HttpSettings, request: ApiRequest): Promise<ApiReply> {
  const { method, url, body } = request;
  const headers = headersFor(settings, request);
  const timeout = AbortSignal.timeout(settings.timeoutMs);
  try {
    const response = await fetch(url, {
      method,
      headers,
      body: body === undefined ? undefined : asciiJson(body),
      redirect: 'manual',
      signal: AbortSignal.any([settings.signal, timeout]),
    });
    return { url, status: response.status, headers: response.headers, text: await response.text() };
  } catch (error) {
    throw networkFault(settings, request, error, timeout.aborted);
  }
}

function headersFor(settings: HttpSettings, request: ApiRequest): Record<string, string> {
  const token = settings.token?.trim();
  // fetch would refuse such a header too, but with the token in its message.
  if (token !== undefined && /[^!-~]/.test(token)) {
    const problem = 'was not sent, because the token holds a space, a line break or a non-ASCII character';
    throw fault('unauthorized', request, problem, `Check ${settings.tokenVariable}.`);
  }
  return {
    accept: 'application/json',
    'user-agent': 'pragent',
    ...(request.body !== undefined && { 'content-type': 'application/json' }),
    ...(token !== undefined && { authorization: `Bearer ${token}` }),
    ...settings.headers,
  };
}

/** Gitea 1.25 damages a multi-byte character that falls across one of its 4 KB reads. Escapes arrive whole. */
const asciiJson = (body: unknown): string =>
  JSON.stringify(body).replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
