import { expect, it } from '@jest/globals';
import { globProblem, matcherFor } from '../model/globs';
import { DEFAULT_SENSITIVE_PATHS, riskTest, sensitivePaths } from '../model/paths';

it.each([
  ['*.proto', 'api/v1/user.proto', true],
  ['api/*', 'api/v1/user.go', false],
  ['api/**', 'api/v1/.hidden', true],
  ['api/**', 'web/api/user.go', false],
  ['api/**', 'api/new\nline/a.go', true],
  ['*.{js,ts}', 'src/a.ts', true],
  ['app/(shop)/**', 'app/(shop)/page.tsx', true],
  ['app/\\[id\\]/**', 'app/[id]/page.tsx', true],
  ['c++/**', 'c++/a.cc', true],
  ['My Docs/**', 'My Docs/a.md', true],
])('%j on %j is %s', (pattern, path, matches) => {
  expect(globProblem(pattern)).toBeUndefined();
  expect(matcherFor([pattern])(path)).toBe(matches);
});

it.each([
  ['api/', 'write "api/**"'],
  ['/api/**', 'write "api/**"'],
  ['./api/**', 'write "api/**"'],
  ['api//a.go', 'write "api/a.go"'],
  ['api\\**', 'separate folders'],
  ['*.go, *.proto', 'as a list'],
  ['*.go *.proto', 'as a list'],
  ['src/api/** src/pay/**', 'as a list'],
  ['“api/**”', 'curly quotes'],
  ['!*.md', 'exclude'],
  ['api/[a', 'bracket'],
  ['*.{js', 'bracket'],
  ['[z-a].go', 'not a valid glob'],
  ['', 'empty'],
])('refuses %j', (pattern, advice) => {
  expect(globProblem(pattern)).toContain(advice);
});

it('takes the name of a folder for its contents, where that asks for more care', () => {
  const paths = ['config/secrets/db.json', 'a/vault/b/c', 'config/secrets.json', 'a/config/secrets/x'];

  expect(paths.map(sensitivePaths(['config/secrets', 'vault'], []))).toEqual([true, true, false, false]);
  expect(riskTest(['src/pay'])({ path: 'src/pay/card.js', head: { path: 'src/pay/card.js' } })).toBe('src/pay');
});

it('knows sensitive files in any letter case, but not examples or source code', () => {
  const isSensitive = sensitivePaths([...DEFAULT_SENSITIVE_PATHS, 'secrets/**'], []);
  const sensitive = ['.env', 'a/PROD.ENV', '.env.local', '.env.json', 'a\nb/id.Key', 'x.tfvars', 'secrets/keys.py'];

  expect(sensitive.filter(isSensitive)).toEqual(sensitive);
  expect(['.env.example', 'vite.env.d.ts', 'env.js', 'keyboard.c'].filter(isSensitive)).toEqual([]);
});
