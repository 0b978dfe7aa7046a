import codeReview from './presets/code-review.md';

/** Embedded at build time, and read like any other skill. */
export const PRESETS: ReadonlyMap<string, string> = new Map([['code-review', codeReview]]);
