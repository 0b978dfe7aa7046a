/** Aborts a while after `signal` does, or a while from now if it already has. Its timer keeps the process alive. */
export function afterAbort(signal: AbortSignal, delayMs: number): { signal: AbortSignal; dispose: () => void } {
  const later = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const start = () => {
    timer = setTimeout(() => later.abort(), delayMs);
  };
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
