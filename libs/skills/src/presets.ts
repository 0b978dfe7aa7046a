import codeQuality from './presets/code-quality.md';
import codeReview from './presets/code-review.md';
import docsConsistency from './presets/docs-consistency.md';
import performance from './presets/performance.md';
import security from './presets/security.md';
import tests from './presets/tests.md';

export const PRESET_SOURCE = 'preset';

/** Embedded at build time, and read like any other skill. */
export const PRESETS: ReadonlyMap<string, string> = new Map([
  ['code-review', codeReview],
  ['security', security],
  ['code-quality', codeQuality],
  ['docs-consistency', docsConsistency],
  ['performance', performance],
  ['tests', tests],
]);
