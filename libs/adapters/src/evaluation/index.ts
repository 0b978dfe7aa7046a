import type { runEvaluation as RunEvaluation } from './run-evaluation';

export const runEvaluation: typeof RunEvaluation = async (...args) =>
  (await import('./run-evaluation')).runEvaluation(...args);
