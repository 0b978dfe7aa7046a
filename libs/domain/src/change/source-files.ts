import { languageOf } from './languages';

/** As much as git looks at. */
export const SNIFF_LENGTH = 8000;
const MAX_NOISE_SHARE = 0.1;

export const isSourcePath = (path: string): boolean => languageOf(path) !== undefined;

/**
 * Git calls a file binary for one NUL, yet interpreters run it, so that alone would let a change hide code.
 * `text` is the decoded content, or at least its first `SNIFF_LENGTH` characters.
 */
export function isBinary(path: string, text: string): boolean {
  const start = text.slice(0, SNIFF_LENGTH);
  if (!start.includes('\0') || isSourcePath(path) || start.startsWith('#!')) return false;
  const noise = start.match(/[\0-\x08\x0e-\x1a\x1c-\x1f\ufffd]/g)?.length ?? 0;
  return noise > start.length * MAX_NOISE_SHARE;
}
