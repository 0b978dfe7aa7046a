export * from './place';
export type { Shelf, ShelvedRun } from './shelf';

/** Loaded on demand, since a review only writes the history. */
export const loadRunHistory = async () => ({ ...(await import('./shelf')), ...(await import('./replay')) });
