export * from './agent';
export { createPorts, knownSecrets } from './composition/container';
export { FORGE_TYPES, type ForgeType } from './forge';
export { watchedFetch } from './harness/watch-fetch';
export * from './init';
export * from './run-history';
export { debugFiles } from './sinks/debug-files';
export * from './stats';

export const loadEvalCases = async (paths: readonly string[], only: readonly string[]) =>
  (await import('./evaluation/load-cases')).loadCases(paths, only);
