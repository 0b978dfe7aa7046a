import { AsyncLocalStorage } from 'node:async_hooks';

export type FetchWatcher = (send: typeof fetch, ...request: Parameters<typeof fetch>) => Promise<Response>;

const scope = new AsyncLocalStorage<FetchWatcher | undefined>();

/**
 * pi's providers use the global `fetch` and hide what it saw, so an app's `main` installs this in its place.
 * Outside a model call it only passes the request on.
 */
export function watchedFetch(inner: typeof fetch): typeof fetch {
  const send: typeof fetch = (input, init) => scope.run(undefined, () => inner(input, init));
  return (input, init) => {
    const watcher = scope.getStore();
    return watcher ? watcher(send, input, init) : inner(input, init);
  };
}

/** Hands `watcher` every request that `work` starts, now or later. */
export const watching = <Result>(watcher: FetchWatcher, work: () => Result): Result => scope.run(watcher, work);

/** Finds out with a request that needs no network. */
export async function isFetchWatched(): Promise<boolean> {
  const response = await watching(
    () => Promise.resolve(new Response(null, { status: 204 })),
    () => fetch('data:,'),
  );
  return response.status === 204;
}
