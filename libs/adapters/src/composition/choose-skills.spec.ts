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
async function choose({ files = {}, untracked = {}, org, inCi = false, env = {} }) {
  const repo = inCi ? newRepo() : repoAt(tempDir());
  (inCi ? repo.commit : repo.write)(files);
  repo.write(untracked);
  const orgPolicy = typeof org === 'function' ? org(repo.dir) : org && join(folderWith(org), 'policy.yml');
  const ports = createPorts(env);
  const operator = readOperator({ orgPolicy }, { ANTHROPIC_API_KEY: 'unused' }, ports).withConnections({});
  const policy = await readOrgPolicy({ operator, ports });
  const checkout = inCi ? await openCheckout(repo.dir, { PATH: process.env.PATH }) : undefined;
  const commit = await checkout?.openChange({ base: 'HEAD', uncommitted: false, signal: new AbortController().signal });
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
    { ...place, layered, org: policy, named: { skills: [], folders: [] } },
    { operator, ports, observe: ({ message }) => warnings.push(message) },
  ).finally(() => commit?.close());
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
    ['absent', {}, '.pragent/config.yml, line 1: skills.packages: "absent" is not installed'],
    ['team', packageOf('team', {}), 'has no skills'],
    ['team', packageOf('team', { 'a.yml': 'prompt: ../../../notes.md' }), 'leads out of its package'],
  ])('refuse %s with %j', async (name, untracked, message) => {
    await expect(choose({ files: config({ packages: [name] }), untracked })).rejects.toThrow(message);
  });
});
