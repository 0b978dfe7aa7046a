import type { Reply } from './exchange';

/** GitHub asks for a minute when it names no time, which this makes of a first delay of one second. */
const UNTIMED_FACTOR = 60;
const UNTIMED_MAX_MS = 60_000;

/** How long the forge asks us to wait, or `undefined` when the reply is no rate limit. */
export function rateLimitWait(reply: Reply, retryDelayMs: number): number | undefined {
  const { status, headers, text } = reply;
  const spent = headers.get('x-ratelimit-remaining') === '0';
  // GitHub also signals its limits with 403: https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
  const limited = spent || headers.has('retry-after') || /rate limit|abuse detection/i.test(text);
  if (status !== 429 && !(status === 403 && limited)) return undefined;

  const reset = spent ? Number(headers.get('x-ratelimit-reset') ?? NaN) * 1000 : NaN;
  const wait = retryAfter(reply) ?? untilTime(reset, reply) ?? Math.min(retryDelayMs * UNTIMED_FACTOR, UNTIMED_MAX_MS);
  return Math.max(wait, retryDelayMs);
}

export function retryAfter(reply: Reply): number | undefined {
  const value = reply.headers.get('retry-after') ?? '';
  return /^\d+$/.test(value) ? Number(value) * 1000 : untilTime(Date.parse(value), reply);
}

/** By the forge's clock, which may differ from ours. */
function untilTime(time: number, { headers }: Reply): number | undefined {
  return Number.isNaN(time) ? undefined : time - (Date.parse(headers.get('date') ?? '') || Date.now());
}
