export { openCheckout, workTree } from './git';
export { watchedFetch } from './harness';
export { debugFiles } from './sinks/debug-files';
export { chooseSkills } from './wiring/choose-skills';
export { createReviewer, type Reviewer } from './wiring/reviewer';
export { knownSecrets, readRunSettings, type RunFlags, type RunSettings } from './wiring/settings';
