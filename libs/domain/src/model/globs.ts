import picomatch from 'picomatch/posix';

export type PathTest = (path: string) => boolean;

/** `*` stays within a folder, `**` crosses folders, and a pattern without `/` matches a name at any depth. */
export function matcherFor(patterns: readonly string[], { ignoreCase = false } = {}): PathTest {
  const expressions = patterns.map((pattern) => {
    // To picomatch these are regular-expression syntax; in `app/(shop)/**` they are part of a name.
    const literal = pattern.normalize().replace(/\\.|[()|"]/g, (found) => (found.length === 1 ? `\\${found}` : found));
    return picomatch.makeRe(pattern.includes('/') ? literal : `**/${literal}`, {
      dot: true,
      noextglob: true,
      nonegate: true,
      flags: ignoreCase ? 'si' : 's',
    });
  });
  // macOS may store an accent as a character of its own, in a pattern or in a name.
  return (path) => expressions.some((expression) => expression.test(path.normalize()));
}

/** People name a folder without `/**`. Only for patterns that ask for more care: it must never widen a skip. */
export const withContents = (patterns: readonly string[]): string[] =>
  patterns.flatMap((pattern) =>
    /[*?][^/]*$/.test(pattern) ? pattern : [pattern, `${pattern.includes('/') ? '' : '**/'}${pattern}/**`],
  );

/** Why a pattern is malformed or can never match, with the fix. Such a pattern would pass every change unseen. */
export function globProblem(pattern: string): string | undefined {
  const problem = describeProblem(pattern);
  return problem && `the pattern ${JSON.stringify(pattern)} ${problem}`;
}

function describeProblem(pattern: string): string | undefined {
  if (pattern.trim() === '') return 'is empty; remove it';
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
  // picomatch answers a pattern that it cannot compile with an expression that matches nothing.
  return picomatch.makeRe(pattern).source === '$^' ? 'is not a valid glob; check its brackets' : undefined;
}

function withoutGroups(pattern: string): string {
  const reduced = pattern.replace(/\[[^[\]]+\]|\{[^{}]+\}/g, '_');
  return reduced === pattern ? pattern : withoutGroups(reduced);
}
