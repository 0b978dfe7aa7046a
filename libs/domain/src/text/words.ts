export const count = (amount: number): string => String(amount).replace(/\B(?=(?:\d{3})+$)/g, ',');

export const plural = (amount: number, one: string, many = `${one}s`): string =>
  `${count(amount)} ${amount === 1 ? one : many}`;

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Never cuts a surrogate pair in two. */
export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;

/** As in `10m0s`, `1m30s` and `0.5s`. */
export function duration(milliseconds: number): string {
  if (milliseconds < 59_950) return `${Math.round(milliseconds / 100) / 10}s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60}s`;
}

export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);
