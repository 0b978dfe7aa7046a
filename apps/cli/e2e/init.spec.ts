import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { parseProfile, readConfig } from '@pragent/domain';
import { newRepo } from '@pragent/testing/git-repo';
import { modelThat, pragent as builtPragent, WORKSPACE } from '@pragent/testing/pragent';
import { fileWith } from '@pragent/testing/samples';
import { call } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { pragent } from '../src/in-process.shared.spec';

const PROFILE = '.pragent/profile.yml';
const CONFIG = '.pragent/config.yml';

function shop(files = {}) {
  const repo = newRepo();
  repo.commit({
    'go.mod': 'module shop\n',
    'auth/login.go': 'package auth\n',
    'cart/cart.go': 'package cart\n',
    CODEOWNERS: '/auth/ @security\n',
    ...files,
  });
  const read = (path) => readFileSync(join(repo.dir, path), 'utf8');
  const init = (args = [], env = {}) => pragent(['init', '--repo-path', repo.dir, ...args], { env });
  return { ...repo, read, init, profile: () => parseProfile(read(PROFILE)) };
}

const withoutDate = (text) => text.replace(/^generated_at: .*/m, '');

describe('pragent init', () => {
  it('warns when git ignores the profile', async () => {
    const [ignoring, plain] = await Promise.all([shop({ '.gitignore': 'profile*\n' }).init(), shop().init()]);

    expect(ignoring.stderr).toContain('git ignores .pragent/profile.yml');
    expect(plain.stderr).not.toContain('git ignores');
  });

  it('writes a profile and a starter config from any folder, before the first commit', async () => {
    const repo = newRepo();
    repo.write({ 'go.mod': '', 'auth/login.go': 'package auth\n', '.gitignore': 'out/\n', 'out/big.py': 'x = 1\n' });
    const { code, stderr } = await pragent(['init'], { cwd: join(repo.dir, 'auth') });
    const read = (path) => readFileSync(join(repo.dir, path), 'utf8');

    expect([code, stderr]).toEqual([0, expect.stringContaining('1 language, 1 module, 1 risk path.')]);
    expect(parseProfile(read(PROFILE))).toMatchObject({
      languages: [{ name: 'go', share: 1 }],
      risk_paths: ['auth/**'],
    });
    const valuesIn = async (text) => (await readConfig({ read: async () => ({ kind: 'text', text }) })).values;
    expect(await valuesIn(read(CONFIG))).toEqual({ version: 1 });
    expect(await valuesIn(read(CONFIG).replace(/\n# /g, '\n'))).toMatchObject({ 'comment.inline': 'blocking' });
  });

  it.each([
    ['github-actions.yml', 'git@github.com:acme/shop.git', {}],
    ['gitlab-ci.yml', 'https://gitlab.com/acme/shop.git', { '.github/workflows/old.yml': '' }],
    ['gitea-actions.yml', 'https://git.example.com/acme/shop.git', { '.gitea/CODEOWNERS': '' }],
    ['woodpecker.yml', 'https://codeberg.org/acme/shop.git', { '.woodpecker.yml': '' }],
    ['drone.yml', 'https://git.example.com/acme/shop.git', { '.drone.yml': '' }],
    ['Jenkinsfile', 'https://gitlab.com/acme/shop.git', { Jenkinsfile: '' }],
  ])('prints the example %s, and nothing else', async (example, remote, files) => {
    const repo = shop(files);
    repo.git('remote', 'add', 'origin', remote);
    // Only the package holds the examples.
    const { stdout } = await builtPragent(['init', '--repo-path', repo.dir]);
    expect(stdout).toBe(readFileSync(join(WORKSPACE, 'examples/ci', example), 'utf8'));
  });

  it('leaves a config alone, and prints no recipe where CI runs pragent', async () => {
    const repo = shop({ '.pragent/config.yaml': 'max_comments: 3\n', '.gitlab-ci.yml': 'review: { script: pragent }' });
    expect(await repo.init()).toMatchObject({ code: 0, stdout: '' });
    expect(readdirSync(join(repo.dir, '.pragent'))).toEqual(['config.yaml', 'profile.yml']);
  });

  it.each([
    [[], 'version: 1\n', 'exists; pass --refresh'],
    [['--refresh'], '# Mine.\nrisk_path: [a]\n', 'line 2: risk_path: unknown key; did you mean risk_paths?'],
  ])('with %j refuses to replace %j', async (args, text, message) => {
    const repo = shop({ [PROFILE]: text });
    expect(await repo.init(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(repo.git('status', '--porcelain')).toBe('');
  });

  it.each([
    ['.pragent', '', 2],
    [PROFILE, 'file', 2],
    [CONFIG, 'file', 0],
  ])('writes nothing through a link at %s', async (path, target, code) => {
    const outside = tempDir();
    const run = await shop({ [path]: { link: join(outside, target) } }).init(['--refresh']);
    expect([run.code, readdirSync(outside)]).toEqual([code, []]);
  });

  it('refuses a bare repository', async () => {
    const { dir } = newRepo('--bare');
    expect(await pragent(['init'], { cwd: dir })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no work tree'),
    });
    expect(existsSync(join(dir, '.pragent'))).toBe(false);
  });
});

describe('with a model', () => {
  const notes = (modules, conventions = { error_handling: 'Wrapped with %w.' }) => ({
    calls: [call('submit_profile', { conventions, modules })],
  });

  it('describes conventions and roles, and sees no sensitive file', async () => {
    const repo = shop({ 'prod.env': 'PASSWORD=hunter2\n' });
    const looks = [call('read_file', { path: 'prod.env' }), call('grep', { pattern: 'PASSWORD|package cart' })];
    const roles = [
      { path: 'cart/', role: 'money-path: totals\nrisk_paths: []' },
      { path: 'invented', role: 'critical' },
    ];
    const model = await modelThat(({ step }) => (step === 1 ? { calls: looks } : notes(roles)));

    expect((await repo.init([], model.env())).code).toBe(0);

    expect(model.requests[1].toolResults).toEqual([
      expect.stringContaining('withheld'),
      'cart/cart.go:1: package cart',
    ]);
    expect(repo.profile()).toMatchObject({
      conventions: { error_handling: 'Wrapped with %w.' },
      modules: [
        { path: 'auth', owners: ['@security'] },
        { path: 'cart', role: 'money-path: totals risk_paths: []' },
      ],
      risk_paths: ['auth/**'],
    });
  });

  it('asks again only when the modules change, and never replaces an edit', async () => {
    const repo = shop();
    const model = await modelThat(() =>
      notes(['auth', 'cart', 'mail'].map((path) => ({ path, role: `${path} ${model.requests.length}` }))),
    );
    await repo.init([], model.env());
    repo.write({ [PROFILE]: repo.read(PROFILE).replace('auth 1', 'mine') });
    const edited = repo.read(PROFILE);

    await repo.init(['--refresh'], model.env());
    expect(withoutDate(repo.read(PROFILE))).toBe(withoutDate(edited));

    repo.write({ 'mail/send.go': 'package mail\n' });
    await repo.init(['--refresh', '--no-model'], model.env());
    expect(repo.profile().modules.map(({ role }) => role)).toEqual(['mine', 'cart 1', undefined]);

    await repo.init(['--refresh'], model.env());
    expect(repo.profile().modules.map(({ role }) => role)).toEqual(['mine', 'cart 2', 'mail 2']);
  });

  it.each([
    ['the provider refuses', [], 'Check the API key', 1],
    ['the ceiling is too low', ['--max-cost', '0.0001'], 'Raise max_cost_usd or --max-cost', 0],
  ])('still writes the scan when %s', async (_, args, message, requests) => {
    const repo = shop();
    const model = await modelThat(() => ({ status: 401, body: { error: { message: 'invalid key' } } }));
    const { code, stderr } = await repo.init(args, model.env());
    expect([code, model.requests.length]).toEqual([0, requests]);
    expect(stderr).toMatch(new RegExp(`warning: The model described nothing.*${message}`));
    expect(repo.profile().risk_paths).toEqual(['auth/**']);
  });
});

it('runs enrichers in order, leaves out those that fail, and keeps their part when they do not run', async () => {
  const policy = fileWith('policy.yml', 'plugins: [./catalog.mjs]\n');
  writeFileSync(
    join(dirname(policy), 'catalog.mjs'),
    `const adding = (name, risk) => ({ name, enrich: (profile, context) => ({ ...profile, risk_paths: [...profile.risk_paths, risk(profile, context)] }) });
    export default { enrichers: [
      adding('first', (_, { paths }) => paths.at(-1)),
      { name: 'throws', enrich(profile) { profile.risk_paths.length = 0; throw new Error('the catalog is down'); } },
      adding('invalid', () => 'cart/'),
      adding('last', ({ risk_paths }) => 'after-' + risk_paths.at(-1)),
    ] };`,
  );
  const repo = shop();

  const { stderr } = await repo.init(['--org-policy', policy]);

  expect(repo.profile().risk_paths).toEqual(['auth/**', 'go.mod', 'after-go.mod']);
  expect(stderr).toContain('warning: The enricher throws was left out: the catalog is down');
  expect(stderr).toContain('The enricher invalid was left out: it did not return a valid profile (risk_paths[2]: ');
  const enriched = repo.read(PROFILE);
  await repo.init(['--refresh']);
  expect(withoutDate(repo.read(PROFILE))).toBe(withoutDate(enriched));
});
