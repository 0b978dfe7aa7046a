import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { reviewLite } from '@pragent/testing/pragent';
import { BUG, numberedLines, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { call, exploring, filesSent, submit } from '@pragent/testing/scripts';

const FIVE_SKILLS = {
  one: 'Look for one thing.',
  two: '---\ntools: [grep]\n---\nLook for two things.',
  three: '---\ntool_budget: 3\n---\nLook for three things.',
  four: 'Look for four things.\n\n## Blocking\n\n- Nothing.',
  five: '---\npaths: "*.js"\n---\nLook for five things.',
};

it('sends five skills one byte-identical prefix, and pays its cache write once', async () => {
  const repo = repoWithChange({ 'AGENTS.md': 'Amounts are in cents.' }, { 'big.js': numberedLines(1500) });
  // Slow enough that runs which started together would all miss the cache.
  const script = () => sleep(200, submit());
  const args = [...skillArgs(FIVE_SKILLS), '--concurrency=5'];
  const { result, requests } = await reviewLite(repo, script, { args, protocol: 'anthropic-messages' });

  const prefixes = requests.map(({ body }) => JSON.stringify([body.tools, body.system, body.messages[0].content[0]]));
  expect(requests).toHaveLength(5);
  expect(new Set(prefixes).size).toBe(1);
  expect(prefixes[0]).toMatch(/Amounts are in cents.*value1499.*cache_control/);
  expect(new Set(requests.map(({ body }) => body.messages[0].content[1].text)).size).toBe(5);

  const [first, ...others] = requests.map(({ usage }) => usage);
  expect(first.cacheRead).toBe(0);
  for (const { cacheRead, cacheWrite } of others) {
    expect(cacheRead).toBeGreaterThan(first.cacheWrite * 0.98);
    expect(cacheWrite).toBeLessThan(first.cacheWrite * 0.02);
  }
  const billed = ({ usage }) => usage.input * 3 + usage.output * 15 + usage.cacheRead * 0.3 + usage.cacheWrite * 3.75;
  expect(result.cost_usd).toBeCloseTo(requests.reduce((sum, request) => sum + billed(request), 0) / 1e6, 5);
});

it('has as many runs in flight as --concurrency allows, and no more', async () => {
  const { promise: twoArrived, resolve } = withResolvers();
  let [inFlight, most] = [0, 0];
  const script = async () => {
    most = Math.max(most, ++inFlight);
    if (inFlight === 2) resolve();
    await Promise.all([twoArrived, sleep(100)]);
    inFlight--;
    return submit();
  };
  const { result } = await reviewLite(repoWithBug(), script, { args: [...skillArgs(FIVE_SKILLS), '--concurrency=2'] });

  expect(most).toBe(2);
  expect(result.cost_usd).toBeNull();
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((done) => (resolve = done)), resolve };
}

it('sends every line of a file that is larger than a batch', async () => {
  const repo = repoWithChange({}, { 'big.js': numberedLines(1000) });
  const { skill, requests } = await reviewLite(repo, () => submit(), { args: ['--context-limit=16000'] });

  const numbers = requests.flatMap(({ prompt }) =>
    [...prompt.matchAll(/^(\d+) \+ export/gm)].map(([, line]) => Number(line)),
  );
  expect(skill.batches).toBeGreaterThan(2);
  expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: 1000 }, (_, index) => index + 1));
  expect(skill.files.reviewed).toEqual(['big.js']);
});

it('gives a skill only its scope, with the default Blocking section when it has none', async () => {
  const files = { 'api/a.go': 'a\n', 'api/a_test.go': 'b\n', 'api/go.sum': 'c\n', 'web/b.ts': 'd\n' };
  const args = skillArgs({
    api: '---\npaths: [api/**]\nexclude: "*_test.go"\n---\nCheck the API.',
    mobile: '---\npaths: ios/**\n---\nCheck the app.',
  });
  const { result, requests } = await reviewLite(repoWithChange({}, files), () => submit(), { args });

  expect(requests.map(filesSent)).toEqual([['api/a.go', 'api/go.sum']]);
  expect(requests[0].prompt).toContain('Check the API.\n\n## Blocking');
  expect(result.skills[0].files.skipped).toEqual([
    { path: 'api/a_test.go', rule: 'excluded by skill' },
    { path: 'web/b.ts', rule: 'out of scope' },
  ]);
  expect(result.skills[1].notes).toEqual([expect.stringContaining('No files in scope')]);
});

it('checks across batches only when there are several, and fails the skill if that run fails', async () => {
  const repo = repoWithBug({}, { 'src/a.js': numberedLines(200), 'src/z.js': numberedLines(200) });
  const args = skillArgs({ seams: '---\ncross_batch: true\n---\nLook.' });
  const small = [...args, '--context-limit=12000'];
  const across = (answer) => (request) =>
    filesSent(request).length === 0 ? answer : submit([], { summary: 'Constants only.' });

  const single = await reviewLite(repo, across(submit()), { args });
  const found = await reviewLite(repo, across(submit([{ ...BUG, severity: 'suggestion' }])), { args: small });
  const failed = await reviewLite(repo, across({ status: 400 }), { args: small });

  expect(single.requests).toHaveLength(1);
  expect(found.requests.at(-1).prompt).toContain('Batch 2: src/z.js\nIts reviewer said: Constants only.');
  expect(found.skill.findings).toMatchObject([{ line: 5 }]);
  expect(failed.result.verdict).toBe('failed');
});

it('refuses a tool that the skill does not list', async () => {
  const calls = [call('read_file', { path: 'src/prices.js' }), call('grep', { pattern: 'cents' })];
  const { requests } = await reviewLite(repoWithBug(), exploring(calls), { args: skillArgs({ two: FIVE_SKILLS.two }) });

  expect(requests[1].toolResults).toEqual([
    expect.stringContaining('does not allow read_file'),
    expect.stringContaining('src/prices.js:1'),
  ]);
});

it('reads CLAUDE.md only when there is no AGENTS.md, also through a link', async () => {
  const repo = repoWithBug({ 'CLAUDE.md': { link: 'docs/guide.md' }, 'docs/guide.md': 'From the guide.' });
  const linked = await reviewLite(repo, () => submit());
  repo.write({ 'AGENTS.md': 'From the agents file.' });
  const both = await reviewLite(repo, () => submit());

  expect(linked.requests[0].prompt).toContain('From the guide.');
  expect(both.requests[0].prompt).toContain('From the agents file.');
  expect(both.requests[0].prompt).not.toContain('From the guide.');
});

it('reviews a branch from its merge base, a range, or uncommitted work', async () => {
  const repo = repoWithChange({ 'base.js': '0\n' }, { 'first.js': '1\n' });
  repo.commit({ 'second.js': '2\n' });
  repo.git('checkout', '--quiet', 'main');
  repo.commit({ 'elsewhere.js': '3\n' });
  repo.git('checkout', '--quiet', 'feature');
  repo.write({ 'draft.js': '4\n' });
  const reviewed = async (...args) => (await reviewLite(repo, () => submit(), { args })).skill.files.reviewed;

  expect(await reviewed()).toEqual(['first.js', 'second.js']);
  expect(await reviewed('--base=HEAD~2', '--head=HEAD~1')).toEqual(['first.js']);
  expect(await reviewed('--uncommitted')).toEqual(['draft.js']);
  expect(await reviewed('--uncommitted', '--local', '--base-branch=main')).toEqual([
    'draft.js',
    'first.js',
    'second.js',
  ]);
  expect(repo.git('status', '--short')).toBe('?? draft.js');
});
