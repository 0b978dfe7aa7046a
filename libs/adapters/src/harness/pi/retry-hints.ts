import parseDuration from 'parse-duration';

const NUMBER = /^\d+(\.\d+)?$/;
/** A number of seconds that is this large is a time since 1970, and one a thousand times larger is that in ms. */
const EPOCH_SECONDS = 1e9;

/** Seconds, a duration such as `6m0s`, or a point in time. */
function waitIn(value: string | null | undefined, now: number): number | undefined {
  if (!value) return undefined;
  if (/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(value)) return parseDuration(value) ?? undefined;
  if (!NUMBER.test(value)) return value.includes(':') ? Date.parse(value) - now : undefined;
  const seconds = Number(value);
  if (seconds < EPOCH_SECONDS) return seconds * 1000;
  return (seconds < EPOCH_SECONDS * 1000 ? seconds * 1000 : seconds) - now;
}

/** Google's `RetryInfo`, also when a gateway has quoted it, and then the sentences of OpenAI, Azure and Gemini. */
function waitInBody(body: string, now: number): number | undefined {
  const sentence = /(?:try again|retry) (?:in|after) ((?:[\d.]+(?:ms|s|m|h))+\b|[\d.]+(?= seconds?))/i;
  return waitIn((/retryDelay\\*": ?\\*"([\d.]+s)/.exec(body) ?? sentence.exec(body))?.[1], now);
}

/** Every limit has a reset header, but only one that is used up matters. A request also fails when a few tokens are left. */
function waitForReset(headers: Headers, now: number): number | undefined {
  const limits = [...headers].flatMap(([name, value]) => {
    const wait = /ratelimit.*-reset/.test(name) ? waitIn(value, now) : undefined;
    return wait === undefined ? [] : { name, wait, left: Number(headers.get(name.replace('reset', 'remaining'))) };
  });
  const usedUp = limits.filter(({ left }) => left <= 0);
  const reached = usedUp.length > 0 ? usedUp : limits.filter(({ name }) => name.includes('tokens'));
  return reached.length > 0 ? Math.max(...reached.map(({ wait }) => wait)) : undefined;
}

/** How long the provider asks to be left alone, from the most exact hint that it gave. */
export function retryHintMs(body: string, headers = new Headers(), status?: number): number | undefined {
  const now = Date.now();
  const inMs = ['retry-after-ms', 'x-ms-retry-after-ms', 'x-amz-retry-after'].map((name) => headers.get(name) ?? '');
  const wait = [
    ...inMs.filter((value) => NUMBER.test(value)).map(Number),
    waitIn(headers.get('retry-after'), now),
    waitInBody(body, now),
    status === 429 ? waitForReset(headers, now) : undefined,
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}
