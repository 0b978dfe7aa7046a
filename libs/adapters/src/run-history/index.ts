export * from './place';
export type { RecordedRuns, RecordedRun } from './recorded-runs';

/** Loaded on demand, since a review only writes the history. */
export const loadRunHistory = () => import('./recorded-runs');
