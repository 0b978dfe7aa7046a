export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls back once, unless the returned function is called first. */
  after(milliseconds: number, callback: () => void): () => void;
}
