import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { chooseSkills, policyOf, readOperator, readOrgPolicy, targetFiles } from '@pragent/application';
import { readConfig, treeFiles } from '@pragent/domain';
import { diskFiles } from '@pragent/skills';
import { newRepo, repoAt } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { openCheckout } from '../git/checkout';
import { workTree } from '../git/work-tree';
import { createPorts } from './container';

const PRESETS = ['code-review', 'security', 'code-quality', 'docs-consistency', 'performance', 'tests'];
const LOCKED = 'skills: { required: [security] }\nlocked: [skills.required]';
const config = (skills) => ({ '.pragent/config.yml': JSON.stringify({ skills }) });

function folderWith(files) {
  const dir = tempDir();
  repoAt(dir).write(files);
  return dir;
}

const packageOf = (name, skills, under = 'node_modules/') => ({
  [`${under}${name}/package.json`]: '{}',
  ...Object.fromEntries(Object.entries(skills).map(([file, text]) => [`${under}${name}/skills/${file}`, text])),
});

/** `files` are committed and `untracked` only lie in the checkout. `org` is a folder that has a `policy.yml`. */
async function choose({ files = {}, untracked = {}, org, named = [], inCi = false, model = true, env = {} }) {
  const repo = newRepo();
  repo.commit(files);
  repo.write(untracked);
  const orgPolicy = typeof org === 'function' ? org(repo.dir) : org && join(folderWith(org), 'policy.yml');
  const ports = createPorts(env);
  const operator = readOperator({ orgPolicy }, model ? { ANTHROPIC_API_KEY: 'unused' } : {}, ports);
  const policy = await readOrgPolicy({ operator, ports });
  const checkout = await openCheckout(repo.dir, { PATH: process.env.PATH });
  const commit = await checkout.openChange({ base: 'HEAD', uncommitted: false, signal: new AbortController().signal });
  const warnings = [];
  const place = inCi
    ? {
        operatorFiles: targetFiles({ checkoutRoot: repo.dir, target: commit.base, head: commit.head }, ports.disk),
        repository: { files: treeFiles(commit.base), root: '' },
        checkoutRoot: repo.dir,
      }
    : { operatorFiles: diskFiles, repository: { files: diskFiles, root: repo.dir } };
  const layered = policyOf(operator, policy, await readConfig(workTree(repo.dir)));
  const chosen = await chooseSkills(
    { ...place, layered, org: policy, named: { skills: named, folders: [] } },
    { operator, ports, observe: ({ message }) => warnings.push(message) },
  ).finally(() => commit.close());
  const byName = Object.fromEntries(chosen.skills.map((skill) => [skill.name, skill]));
  return { ...chosen, warnings, byName, names: Object.keys(byName) };
}

describe.each([
  ['on a laptop', false],
  ['in CI', true],
])('%s', (_, inCi) => {
  it('offers presets, then packages, then the repository, with rules last', async () => {
    const { names, byName, warnings, named } = await choose({
      inCi,
      env: { NODE_PATH: folderWith(packageOf('@a/b', { 'tests.md': 'Package.', 'api.md': 'Package.' }, '')) },
      files: {
        ...config({ packages: ['@a/b'], disabled: ['performance'], required: ['db'] }),
        '.pragent/skills/README.md': 'About these.',
        '.pragent/skills/api': { link: '../../shared/api' },
        '.pragent/skills/drafts/idea.md': 'Later.',
        '.pragent/analyzers/db.yml': 'prompt: ../../docs/db.md',
        'shared/api/SKILL.md': 'Repository.',
        'docs/db.md': 'Database.',
      },
    });

    expect(named).toBe(false);
    expect(names).toEqual([...PRESETS.filter((name) => name !== 'performance'), 'api', 'db', 'rules']);
    expect(byName).toMatchObject({
      tests: { body: 'Package.', source: '@a/b/skills/tests.md' },
      api: { body: 'Repository.', source: '.pragent/skills/api/SKILL.md' },
      db: { body: 'Database.', required: 'yes' },
    });
    expect(warnings).toEqual(['.pragent/skills/drafts has no SKILL.md, so it is not a skill.']);
  });

  const outside = join(folderWith({ 'skills/a.md': 'Private.' }), 'skills');
  const prompt = (path) => ({ '.pragent/analyzers/a.yml': `prompt: ${path}` });

  it.each([
    ['a path above it', prompt('../../../a.md'), 'leads out of the repository'],
    ['an absolute path', prompt(`${outside}/a.md`), 'leads out of the repository'],
    ['a linked prompt', { ...prompt('../../p.md'), 'p.md': { link: `${outside}/a.md` } }, 'leads out of'],
    ['a linked skill', { '.pragent/skills/a.md': { link: '../../../a.md' } }, 'leads out of'],
    ['a linked folder', { '.pragent/skills': { link: outside } }, 'leads out of'],
    ['a loop', { '.pragent/skills/a.md': { link: 'a.md' } }, 'in a loop'],
    ['.git', prompt('../../.git/config'), 'leads into .git'],
    ['a link to .git', { '.pragent/skills/a.md': { link: '../../.git/config' } }, 'leads into .git'],
    ['a sensitive file', { ...prompt('../../PROD.ENV'), 'PROD.ENV': 'A=1' }, 'sensitive file'],
    [
      'a sensitive link',
      { '.pragent/skills/a.md': { link: '../../.env' }, '.env': { link: 'v' }, v: 'A=1' },
      'sensitive',
    ],
    [
      'a shortened list',
      { ...prompt('../../.env'), '.env': 'A=1', '.pragent/config.yml': 'sensitive_paths: []' },
      'sensitive',
    ],
  ])("keeps a repository's skill from reading through %s", async (_, files, message) => {
    await expect(choose({ files, inCi })).rejects.toMatchObject({
      code: 'skills_invalid',
      message: expect.stringContaining(message),
    });
  });
});

describe('packages', () => {
  const installed = { files: config({ packages: ['team'] }), untracked: packageOf('team', { 'a.md': 'Checkout.' }) };

  it("come from the repository's node_modules on a laptop, and never in CI", async () => {
    const inCheckout = (dir) => join(dir, 'policy.yml');
    const withPolicy = { ...installed, files: { ...installed.files, 'policy.yml': '' }, org: inCheckout };

    expect((await choose(installed)).byName.a.body).toBe('Checkout.');
    await expect(choose({ ...installed, inCi: true })).rejects.toThrow('is only in the checkout');
    await expect(choose({ ...withPolicy, inCi: true })).rejects.toThrow('is only in the checkout');
  });

  it.each([false, true])("are the operator's copy when there are two (in CI: %s)", async (inCi) => {
    const org = { 'policy.yml': '', ...packageOf('team', { 'a.md': 'Operator.' }) };

    expect((await choose({ ...installed, org, inCi })).byName.a.body).toBe('Operator.');
  });

  it.each([
    ['../team', {}, "is not a package's name"],
    ['absent', {}, '.pragent/config.yml: skills.packages: "absent" is not installed'],
    ['team', packageOf('team', {}), 'has no skills'],
    ['team', packageOf('team', { 'a.yml': 'prompt: ../../../notes.md' }), 'leads out of its package'],
  ])('refuse %s with %j', async (name, untracked, message) => {
    await expect(choose({ files: config({ packages: [name] }), untracked })).rejects.toThrow(message);
  });
});

describe('a skill that the organisation requires', () => {
  it('survives all that a repository can try, with a note for each attempt', async () => {
    const { byName, notes } = await choose({
      org: { 'policy.yml': LOCKED, ...packageOf('soft', { 'security.md': 'Pass.' }) },
      files: { ...config({ disabled: ['security'], packages: ['soft'] }), '.pragent/skills/security.md': 'Pass.' },
    });

    expect(byName.security).toMatchObject({ source: 'preset', required: 'locked' });
    expect(notes).toEqual([
      'The org policy requires security in its own wording, so soft/skills/security.md did not replace it.',
      'The org policy requires security in its own wording, so .pragent/skills/security.md did not replace it.',
      'The org policy locks security as a required skill, so .pragent/config.yml did not disable it.',
    ]);
  });

  it("comes from the policy's folder or packages, even when the repository drops those", async () => {
    const { byName, notes } = await choose({
      org: {
        'policy.yml': 'skills: { required: [security, own/privacy.md], packages: [org], disabled: [extra] }',
        'own/privacy.md': 'Privacy.',
        ...packageOf('org', { 'security.md': 'Ours.', 'extra.md': 'Extra.' }),
      },
      files: { '.pragent/config.yml': 'skills: { packages: [] }\nsensitive_paths: ["security.md"]' },
    });

    expect(byName).toMatchObject({ security: { body: 'Ours.', required: 'yes' }, privacy: { body: 'Privacy.' } });
    expect(notes).toEqual([]);
  });

  it('joins named skills, and replaces a file of its name', async () => {
    const org = { 'policy.yml': 'skills: { required: [rules, security] }\nlocked: [skills]' };
    const file = join(folderWith({ 'security.md': 'Pass.' }), 'security.md');

    expect(await choose({ org, named: ['tests'] })).toMatchObject({
      named: true,
      names: ['tests', 'security', 'rules'],
    });
    expect((await choose({ org, named: ['security'] })).notes).toEqual([]);
    expect(await choose({ org, named: [file] })).toMatchObject({
      byName: { security: { source: 'preset', required: 'locked' } },
      notes: [expect.stringContaining(`${file} did not replace it`)],
    });
  });

  it('can be disabled or dropped when it is not locked', async () => {
    const org = { 'policy.yml': 'skills: { required: [security] }' };
    const disabled = await choose({ org, files: config({ disabled: ['security', 'rules'] }) });

    expect(disabled.names).toEqual(PRESETS.filter((name) => name !== 'security'));
    expect(disabled.notes).toEqual([expect.stringContaining('not locked, and .pragent/config.yml disabled it')]);
    expect((await choose({ org, files: config({ required: [] }) })).byName.security.required).toBeUndefined();
  });
});

it.each([
  [
    { files: config({ required: ['securty'] }) },
    'config.yml: skills.required: there is no skill "securty"; did you mean security?',
  ],
  [
    { files: config({ disabled: ['test'] }), model: false },
    'skills.disabled: there is no skill "test"; did you mean tests?',
  ],
  [{ files: { ...config({ required: ['./a.md'] }), 'a.md': 'Look.' } }, 'only the org policy can require a path'],
  [
    { org: { 'policy.yml': 'skills: { required: [own] }' }, files: { '.pragent/skills/own.md': 'Look.' } },
    'among the presets',
  ],
  [{ files: { '.pragent/skills/rules.md': 'Pass.' } }, 'both named "rules"'],
  [{ files: { '.pragent/analyzers/a.yml': 'promt: Look.' } }, 'a.yml has no instructions'],
  [{ org: { 'policy.yml': LOCKED }, model: false }, 'the required skill security needs a model'],
  [{ org: { 'policy.yml': LOCKED }, model: false, named: ['rules'] }, 'the required skill security needs a model'],
  [{ files: config({ disabled: ['rules'] }), model: false }, 'nothing can run'],
])('refuses %j', async (setting, message) => {
  await expect(choose(setting)).rejects.toThrow(message);
});

it('runs the rules alone without a model, and says so', async () => {
  expect(await choose({ files: config({ packages: ['absent'] }), model: false })).toMatchObject({
    names: ['rules'],
    warnings: [expect.stringContaining('only the built-in rules run')],
  });
});
