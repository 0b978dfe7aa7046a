import { describe, expect, it } from '@jest/globals';
import { profileSection } from '../agent/prompts/profile';
import { parseProfile, profileRiskPaths, profileWarning } from '../model/config/profile';
import { matcherFor } from '../model/globs';
import { readProfile } from './read-policy';

const EXAMPLE = `version: 1
generated_at: 2026-08-04T00:00:00Z
generator: pragent 0.1.0
languages:
  - { name: typescript, share: 0.72, roots: [src/, packages/] }
  - { name: go,         share: 0.21, roots: [services/ingest/] }
build:
  install: pnpm install --frozen-lockfile
  test:    pnpm test
  lint:    pnpm lint
  typecheck: pnpm tsc --noEmit
modules:
  - { path: packages/auth,    role: security-critical, owners: ["@platform"] }
  - { path: packages/billing, role: money-path,        owners: ["@payments"] }
conventions:
  error_handling: "Either<L,R> at the edges; never throw strings"
  test_layout: "one spec beside each file"
  docs: { adr: docs/adr/, api: docs/api/, runbooks: docs/runbooks/ }
risk_paths: ["**/auth/**", "**/migrations/**", "infra/**", "**/*.tf"]
existing_tooling: { linters: [eslint, golangci-lint], sast: [semgrep], ci: woodpecker }
`;
const profile = parseProfile(EXAMPLE);
const treeWith = (content) => ({ read: async () => content });

describe('reading a profile', () => {
  it('reads every field', async () => {
    expect(await readProfile(treeWith({ kind: 'text', text: EXAMPLE }))).toMatchObject({
      generated_at: '2026-08-04T00:00:00Z',
      languages: [{ name: 'typescript', share: 0.72 }, { roots: ['services/ingest/'] }],
      build: { typecheck: 'pnpm tsc --noEmit' },
      conventions: { docs: { adr: 'docs/adr/' } },
      existing_tooling: { sast: ['semgrep'], ci: 'woodpecker' },
    });
  });

  it.each(['2026-08-04', '2026-08-04 00:00:00Z', '2026-08-04T05:30:00+0530'])('reads the time %s', (time) => {
    expect(Date.parse(parseProfile(`generated_at: ${time}`).generated_at)).toBe(Date.UTC(2026, 7, 4));
  });

  it('takes a key without a value as not set', () => {
    expect(parseProfile('build:\n  test:\nconventions:\n  logging:\n')).toEqual(parseProfile(''));
  });

  it('gives nothing without a file, and refuses a link', async () => {
    expect(await readProfile(treeWith(undefined))).toBeUndefined();
    await expect(readProfile(treeWith({ kind: 'symlink', target: 'x' }))).rejects.toMatchObject({ code: 'usage' });
  });

  it.each([
    ['risk_paths', 'risk_path', 'line 19: risk_path: unknown key; did you mean risk_paths?'],
    ['owners', 'owner', 'line 13: modules.owner: unknown key; did you mean owners?'],
    ['version: 1', 'version: 2', 'line 1: version: expected 1'],
    ['0.72', '72%', 'line 5: languages.share: expected a number from 0 to 1'],
    ['"infra/**"', 'infra/', 'line 19: risk_paths: the pattern "infra/" can never match a file; write "infra/**"'],
    ['packages/auth', 'packages\\auth', 'line 13: modules.path: separate folders with "/"'],
    ['2026-08-04T00:00:00Z', 'yesterday', 'line 2: generated_at: expected a time such as'],
  ])('names the mistake when %s becomes %s', (right, wrong, message) => {
    expect(() => parseProfile(EXAMPLE.replace(right, wrong))).toThrow(`.pragent/profile.yml, ${message}`);
  });
});

describe('risk paths', () => {
  const ofModule = (path, role) => profileRiskPaths(parseProfile(JSON.stringify({ modules: [{ path, role }] })));

  it('adds the critical modules', () => {
    expect(profileRiskPaths(profile)).toEqual([...profile.risk_paths, 'packages/auth/**', 'packages/billing/**']);
  });

  it.each([
    ['critical', true],
    ['Security critical: signs sessions', true],
    ['data-critical, the ledger', true],
    ['non-critical', false],
    ['logs critical errors', false],
    ['formats money', false],
  ])('takes the role "%s" for critical: %s', (role, isCritical) => {
    expect(ofModule('./core/', role)).toEqual(isCritical ? ['core/**'] : []);
  });

  it("takes a folder's name literally", () => {
    const matches = matcherFor(ofModule('app/(shop)/[id]', 'money-path'));
    expect(['app/(shop)/[id]/pay.ts', 'app/(shop)/i/pay.ts'].map(matches)).toEqual([true, false]);
  });
});

describe('the prompt section', () => {
  it('holds only what bears on the paths', () => {
    const section = profileSection(profile, ['packages/auth/login.ts', 'packages/billing-ui/page.ts']);
    expect(section).toContain('- Module packages/auth: security-critical\n- Risk paths in this change: **/auth/**\n');
    expect(section).toContain('- Convention, error handling: Either<L,R> at the edges');
    expect(section).not.toMatch(/money-path|ingest|migrations/);
  });

  it('is the same after a refresh that moves only the date and the shares, in any order of paths', () => {
    const refreshed = parseProfile(EXAMPLE.replace('08-04', '09-01').replace('0.72', '0.7'));
    expect(profileSection(refreshed, ['b.go', 'a.ts'])).toBe(profileSection(profile, ['a.ts', 'b.go']));
  });

  it('is left out when there is nothing to say', () => {
    expect(profileSection(parseProfile('version: 1'), ['a.ts'])).toBe(false);
  });
});

describe('staleness', () => {
  it('names a new language, and old age', () => {
    expect(profileWarning(profile, { paths: ['a.ts', 'src/main/java/com/example/A.java'], commitsSince: 501 })).toBe(
      '.pragent/profile.yml is stale: it does not list java, and it is over 500 commits old. Run pragent init --refresh.',
    );
  });

  it('keeps quiet about scripts, tooling, examples and vendored code', () => {
    const paths = ['run.sh', 'Dockerfile', 'eslint.config.js', 'examples/client.py', 'vendor/z.c', 'README.md'];
    expect(profileWarning(profile, { paths, commitsSince: 500 })).toBeUndefined();
  });
});
