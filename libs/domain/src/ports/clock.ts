export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls back once, unless the returned function is called first. */
  after(milliseconds: number, callback: () => void): () => void;
}

export const DAY_MS = 86_400_000;

/** In UTC, as in `2026-03-01`. */
export const dayOf = (time: number | string): string => new Date(time).toISOString().slice(0, 10);
