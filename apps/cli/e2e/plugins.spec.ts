import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { modelThat, pragent as built, reviewWith, WORKSPACE } from '@pragent/testing/pragent';
import { BUG, fileWith, numberedLines, repoWithBug } from '@pragent/testing/samples';
import { reporting, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { pragent, reviewLite } from '../src/in-process.shared.spec';

const EXAMPLE = join(WORKSPACE, 'examples/policy/org-policy.yml');
const exampleEnv = () => ({ PRAGENT_ORG_POLICY: EXAMPLE, COST_LOG: join(tempDir(), 'costs.jsonl') });
const policyWith = (source) => fileWith('policy.yml', `plugins: ${fileWith('plugin.mjs', source)}`);

function folderFor({ base, head }) {
  const folder = tempDir();
  writeFileSync(join(folder, 'request.json'), JSON.stringify({ title: 'Sum the cart', base, head }));
  return folder;
}

it('applies the example tier policy, and tells the example sink', async () => {
  const env = exampleEnv();
  const { result } = await reviewWith(repoWithChange({}, { 'a.js': numberedLines(200) }), () => submit(), {
    env,
    protocol: 'anthropic-messages',
  });

  expect(result.tier_reason).toBe('rule:lite_lines(200 < 300)');
  expect(result.skills.map(({ name }) => name).sort()).toEqual(['code-review', 'rules', 'security']);
  expect(JSON.parse(readFileSync(env.COST_LOG, 'utf8'))).toMatchObject({ tier: 'lite', cost_usd: result.cost_usd });
});

it('publishes to the example forge, and remembers', async () => {
  const repo = repoWithBug();
  const folder = folderFor(repo);
  const options = { args: ['--pr', `${pathToFileURL(folder)}/`], env: exampleEnv() };
  await reviewLite(repo, reporting([BUG]), options);
  const again = await reviewLite(repo, reporting([]), options);

  expect(again.requests).toEqual([]);
  expect(readFileSync(join(folder, 'review.md'), 'utf8')).toContain(BUG.title);
  expect(JSON.parse(readFileSync(join(folder, 'status.json'), 'utf8')).state).toBe('failure');
});

it('prints the review and exits 4 when a plugin’s forge throws an error of its own', async () => {
  const repo = repoWithBug();
  const folder = folderFor(repo);
  mkdirSync(join(folder, 'review.md'));
  const options = { args: ['--pr', `${pathToFileURL(folder)}/`], env: exampleEnv() };

  expect(await reviewLite(repo, reporting([BUG]), options)).toMatchObject({
    code: 4,
    result: { verdict: 'has_blocking_issues' },
  });
});

it('runs the example enricher in init', async () => {
  const repo = repoWithChange(
    {
      'package.json': '{ "workspaces": ["packages/*"] }',
      'packages/billing/package.json': '{}',
      'packages/billing/pay.js': numberedLines(50),
    },
    {},
  );
  await pragent(['init'], { cwd: repo.dir, env: exampleEnv() });

  expect(readFileSync(join(repo.dir, '.pragent/profile.yml'), 'utf8')).toContain('@acme/payments');
});

it('only warns when a sink fails', async () => {
  const env = {
    PRAGENT_ORG_POLICY: policyWith(
      "export default { sinks: [{ name: 'flaky', write() { throw new Error('No room'); } }] };",
    ),
  };
  const { code, stderr } = await reviewLite(repoWithBug(), () => submit(), { env });

  expect([code, stderr]).toEqual([0, expect.stringContaining('The sink flaky failed: No room')]);
});

it.each([
  ['is missing', () => fileWith('policy.yml', 'plugins: ./nowhere.mjs'), /was not found/],
  ['throws', () => policyWith('throw new Error("Broken");'), /did not load: Broken/],
  ['has the wrong shape', () => policyWith("export default { sinks: [{ name: 'a' }] };"), /default\.sinks\[0\]\.write/],
])('stops before any model call when a plugin %s', async (_, policy, cause) => {
  const model = await modelThat(() => submit());
  const { code, stderr } = await pragent(['--org-policy', policy()], { cwd: repoWithBug().dir, env: model.env() });

  expect([code, model.requests]).toEqual([2, []]);
  expect(stderr).toMatch(cause);
});

it('loads no plugin from the checkout of a pull request', async () => {
  const repo = repoWithBug({}, { 'plugin.mjs': 'console.log("Ran");' });
  const policy = fileWith('policy.yml', `plugins: ${repo.dir}/plugin.mjs`);
  const { code, stdout, stderr } = await built(['--org-policy', policy, '--pr', 'file:///nowhere/'], {
    cwd: repo.dir,
  });

  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toContain('is inside the checkout');
});
