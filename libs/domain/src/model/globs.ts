import picomatch from 'picomatch/posix';
import { boundedTest } from './expressions';
import { baseName } from './languages';
import { LIMITS } from './limits';
import { memoize } from './memoize';
import { count, shorten } from './text';

export type PathTest = (path: string) => boolean;

interface MatchOptions {
  readonly ignoreCase?: boolean;
  /** Hears of the work that a costly pattern causes, and may throw to end it. */
  readonly spend?: (steps: number) => void;
}

/** Most reviews have the same few patterns, and compiling one costs more than matching a change. */
const KEPT_PATTERNS = 200;
const inItsCase = memoize((pattern: string) => compile(pattern), KEPT_PATTERNS);
const inAnyCase = memoize((pattern: string) => compile(pattern, { ignoreCase: true }), KEPT_PATTERNS);

/** `*` stays within a folder, `**` crosses folders, and a pattern without `/` matches a name at any depth. */
export function matcherFor(patterns: readonly string[], options: MatchOptions = {}): PathTest {
  const kept = options.ignoreCase ? inAnyCase : inItsCase;
  const tests = patterns.flatMap((pattern) => (options.spend ? compile(pattern, options) : kept(pattern)) ?? []);
  return (path) => {
    // macOS may store an accent as a character of its own, in a pattern or in a name.
    const name = path.normalize();
    return tests.some((matches) => matches(name));
  };
}

function compile(pattern: string, { ignoreCase, spend }: MatchOptions = {}): PathTest | undefined {
  // To picomatch these are regular-expression syntax; in `app/(shop)/**` they are part of a name.
  const literal = pattern.normalize().replace(/\\.|[()|"]/g, (found) => (found.length === 1 ? `\\${found}` : found));
  const expression = picomatch.makeRe(pattern.includes('/') ? literal : `**/${literal}`, {
    dot: true,
    noextglob: true,
    nonegate: true,
    flags: ignoreCase ? 'si' : 's',
  });
  // picomatch answers a pattern that it cannot compile with an expression that matches nothing.
  return expression.source === '$^' ? undefined : boundedTest(expression, spend);
}

/** People name a folder without `/**`. Only for patterns that ask for more care: it must never widen a skip. */
export const withContents = (patterns: readonly string[]): string[] =>
  patterns.flatMap((pattern) =>
    /[*?]/.test(baseName(pattern)) ? pattern : [pattern, `${pattern.includes('/') ? '' : '**/'}${pattern}/**`],
  );

const SHOWN_LENGTH = 200;

/** Why a pattern is malformed or can never match, with the fix. Such a pattern would pass every change unseen. */
export function globProblem(pattern: string): string | undefined {
  const problem = describeProblem(pattern);
  return problem && `the pattern ${JSON.stringify(shorten(pattern, SHOWN_LENGTH))} ${problem}`;
}

function describeProblem(pattern: string): string | undefined {
  if (pattern.trim() === '') return 'is empty; remove it';
  if (pattern.length > LIMITS.patternLength) {
    return `has more than ${count(LIMITS.patternLength)} characters; write it as a list of shorter ones`;
  }
  if (/\\(?![[\]{}()?!,\\])/.test(pattern)) return 'can never match; separate folders with "/"';
  if (/^[“‘„].*[”’“]$/.test(pattern)) return 'is in curly quotes, which count as part of it; use straight ones';
  if (pattern.startsWith('!')) return 'is negated, which is not supported; list it under "exclude" without the "!"';

  const bare = withoutGroups(pattern.replace(/\\./g, '_'));
  if (/[[\]{}]/.test(bare)) return 'has an empty or unmatched bracket; close it, or put "\\" before it';
  if (/,|\s\*|\*\s/.test(bare)) return 'looks like several patterns; write them as a list';

  const segments = pattern.split('/');
  const named = segments.filter((segment) => !['', '.', '..'].includes(segment));
  if (named.length < segments.length) {
    const fixed = [...named, ...(pattern.endsWith('/') || named.length === 0 ? ['**'] : [])].join('/');
    return `can never match a file; write ${JSON.stringify(fixed)}, from the repository's root`;
  }
  return /[[{\\]/.test(pattern) && !compile(pattern) ? 'is not a valid glob; check its brackets' : undefined;
}

/** Groups that nest deeper stay, and so count as unmatched. */
const MAX_GROUP_DEPTH = 20;

function withoutGroups(pattern: string, depth = 0): string {
  const reduced = pattern.replace(/\[[^[\]]+\]|\{[^{}]+\}/g, '_');
  return reduced === pattern || depth === MAX_GROUP_DEPTH ? pattern : withoutGroups(reduced, depth + 1);
}
