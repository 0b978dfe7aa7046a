import type { Clock } from '@pragent/domain';

export const systemClock: Clock = {
  now: () => Date.now(),
  after(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds);
    return () => clearTimeout(timer);
  },
};

export function once<T>(compute: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= compute());
}

/** `undefined` as soon as `signal` aborts, whether or not `work` heeds it. */
export function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    work.finally(() => signal.removeEventListener('abort', giveUp)).then(resolve, reject);
  });
}

/** Aborts a while after `signal` does, or a while from now if it already has. Its timer keeps the process alive. */
export function afterAbort(signal: AbortSignal, delayMs: number): { signal: AbortSignal; dispose: () => void } {
  const later = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const start = () => void (timer = setTimeout(() => later.abort(), delayMs));
  if (signal.aborted) start();
  signal.addEventListener('abort', start);
  return {
    signal: later.signal,
    dispose() {
      clearTimeout(timer);
      signal.removeEventListener('abort', start);
    },
  };
}
