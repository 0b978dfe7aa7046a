import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { modelThat, pragent, reviewWith } from '@pragent/testing/pragent';
import { BUG, numberedLines, repoWithBug } from '@pragent/testing/samples';
import { cachedShareOf, typicalReview } from '@pragent/testing/scripted-model';
import { filesSent, reporting, submit } from '@pragent/testing/scripts';

const SPECIALISTS = ['code-quality', 'docs-consistency', 'performance', 'security', 'tests'];
const OPUS = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };
const SONNET = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const CONTEXT = { 'lib/context.js': numberedLines(300) };
const typical = typicalReview('lib/context.js', 300);

/** Anthropic's default model for each tier. */
const anthropic = (...args) => ({ args, protocol: 'anthropic-messages', env: { PRAGENT_MODEL: '' } });

const billOf = (requests, price) =>
  requests.reduce(
    (sum, { usage }) => sum + Object.entries(price).reduce((usd, [kind, rate]) => usd + (usage[kind] * rate) / 1e6, 0),
    0,
  );

const longLines = (count) => `export const text = '${'some words '.repeat(11)}';\n`.repeat(count);
const assignmentOf = ({ prompt }) => /# Your assignment: (\S+)/.exec(prompt)[1];

async function dryRun(repo, ...args) {
  const model = await modelThat(typical);
  const env = { ...model.env('anthropic-messages'), PRAGENT_MODEL: '' };
  const { stdout } = await pragent(['--dry-run', '--format=json', ...args], { cwd: repo.dir, env });
  return JSON.parse(stdout);
}

function expectNear(estimate, bill) {
  expect(estimate / bill).toBeGreaterThan(0.8);
  expect(estimate / bill).toBeLessThan(1.25);
}

describe('the five specialists on a 50,000-token diff, under the default ceiling', () => {
  const change = { 'src/a.js': longLines(670), 'src/b.js': longLines(670) };
  const repo = repoWithChange(CONTEXT, change);

  it.each(['anthropic-messages', 'openai-completions'])('pay for it once over %s', async (protocol) => {
    // Slow enough that runs which started together would all miss the cache.
    const script = (request) => sleep(request.step === 1 ? 150 : 0, typical(request));
    const { result, requests } = await reviewWith(repo, script, { protocol, args: ['--model=claude-opus-5'] });
    const first = requests.filter(({ step }) => step === 1);

    expect(result).toMatchObject({ tier: 'full', verdict: 'no_blocking_issues' });
    expect(first.map(assignmentOf).sort()).toEqual(SPECIALISTS);
    expect(first.filter(({ usage }) => usage.cacheRead > 50_000)).toHaveLength(4);
    expect(cachedShareOf(requests)).toBeLessThanOrEqual(0.4);
    expect(new Set(requests.map(({ body }) => body.max_tokens))).toEqual(new Set([16_384]));
    expect(result.cost_usd).toBeCloseTo(billOf(requests, OPUS), 5);
    expectNear((await dryRun(repo)).estimated_cost_usd, result.cost_usd);
  });

  it('pay twice the input price to keep it for an hour', async () => {
    const hourly = repoWithChange({ '.pragent/config.yml': 'cache_ttl: 1h\n' }, change);
    const { result, requests } = await reviewWith(hourly, () => submit(), anthropic());

    expect(result.verdict).toBe('no_blocking_issues');
    expect(requests[0].body.messages[0].content[0].cache_control).toEqual({ type: 'ephemeral', ttl: '1h' });
    expect(result.cost_usd).toBeCloseTo(billOf(requests, { ...OPUS, cacheWrite: 10 }), 5);
  });
});

describe('a small change under $0.25', () => {
  const repo = repoWithBug(CONTEXT, { 'src/more.js': numberedLines(100) });
  const options = anthropic('--max-cost=0.25');

  it('is reviewed, with less output allowed', async () => {
    const { result, requests } = await reviewWith(repo, typical, options);

    expect(result).toMatchObject({ tier: 'lite', verdict: 'no_blocking_issues' });
    expect(requests.map(({ model, body }) => [model, body.max_tokens < 16_384])).toEqual(
      Array(4).fill(['claude-sonnet-5', true]),
    );
    expectNear((await dryRun(repo, ...options.args)).estimated_cost_usd, billOf(requests, SONNET));
  });

  it('has its blocker verified', async () => {
    const { skill } = await reviewWith(repo, reporting([BUG]), options);

    expect(skill.findings).toMatchObject([{ title: BUG.title, verified: true }]);
  });

  it('fails on the budget when the answer needs more than that', async () => {
    const script = ({ body }) => ({ ...submit(), stop: 'length', usage: { input: 6000, output: body.max_tokens } });
    const { result, skill } = await reviewWith(repo, script, options);

    expect(skill.failures).toMatchObject([{ cause: { kind: 'budget_exceeded' } }]);
    expect(result.cost_usd).toBeLessThanOrEqual(0.25);
  });
});

it('past the ceiling keeps what was found, and lists what was left', async () => {
  const repo = repoWithBug({}, Object.fromEntries([...'wxyz'].map((name) => [`src/${name}.js`, longLines(200)])));
  const script = (request) => ({
    ...reporting(filesSent(request).includes(BUG.file) ? [BUG] : [])(request),
    usage: { input: 10_000, output: 2000 },
  });
  const options = anthropic('--skill=code-review', '--context-limit=40000', '--max-cost=0.4');
  const { result, skill } = await reviewWith(repo, script, options);
  const left = skill.files.not_reviewed;

  expect(result.cost_usd).toBeLessThanOrEqual(0.4);
  expect(skill).toMatchObject({ verdict: 'failed', findings: [{ title: BUG.title, verified: true }] });
  expect(left.at(-1)).toMatchObject({ path: 'src/z.js', cause: { kind: 'budget_exceeded' } });
  expect(skill.files.reviewed.length + left.length).toBe(5);
  for (const text of ['budget exceeded, partial review', BUG.title, ...left.map(({ path }) => path)]) {
    expect(result.comment.markdown).toContain(text);
  }
});

describe('an oversized change', () => {
  const paths = ['src/a.js', 'src/auth/login.js', 'src/b.js'];
  const repo = repoWithChange(CONTEXT, {
    ...Object.fromEntries(paths.map((path) => [path, numberedLines(750)])),
    'test/small.test.js': numberedLines(200),
  });
  const limited = (usd) => anthropic('--context-limit=40000', `--max-cost=${usd}`);

  it('gets the general pass, and then specialists on the riskiest batch', async () => {
    const { result, requests } = await reviewWith(repo, typical, limited(2.4));
    const first = requests.filter(({ step }) => step === 1);
    const [general, ...specialists] = [first.slice(0, 4), ...first.slice(4)];
    const plan = await dryRun(repo, ...limited(2.4).args);

    expect(result).toMatchObject({ tier: 'oversized', verdict: 'no_blocking_issues' });
    expect(general.map(assignmentOf)).toEqual(Array(4).fill('code-review'));
    expect(specialists.slice(0, 5).map(filesSent)).toEqual(Array(5).fill(['src/auth/login.js']));
    expect(specialists.flatMap(filesSent)).not.toContain('test/small.test.js');
    expect(first.length - requests.filter(({ step }) => step === 4).length).toBeLessThanOrEqual(1);
    expect(result.comment.markdown).toContain('The budget did not reach');
    expect(Math.max(result.cost_usd, plan.estimated_cost_usd)).toBeLessThanOrEqual(2.4);
    expectNear(plan.estimated_cost_usd, result.cost_usd);
    expect(plan.notes).toEqual([expect.stringMatching(/\$2.40 covers about \d+ of 24 runs. All .* about \$[\d.]+\.$/)]);
  });

  it('fails when the ceiling does not cover the general pass, as the dry run warns', async () => {
    const { result } = await reviewWith(repo, typical, limited(0.8));
    const general = result.skills.find(({ name }) => name === 'code-review');
    const plan = await dryRun(repo, ...limited(0.8).args);

    expect(result.verdict).toBe('failed');
    expect(general.files.reviewed).toContain('src/auth/login.js');
    expect(Math.max(result.cost_usd, plan.estimated_cost_usd)).toBeLessThanOrEqual(0.8);
    expect(plan.notes).toEqual([expect.stringContaining('would probably stop early. Raise max_cost_usd')]);
  });
});

describe('a configured price', () => {
  const usage = { input: 1000, output: 100, cacheRead: 20_000, cacheWrite: 3000 };
  const reviewAt = (price) =>
    reviewWith(
      repoWithBug({ '.pragent/config.yml': `prices: { claude-sonnet-5: ${price} }\n` }),
      () => ({ ...submit(), usage }),
      anthropic('--tier=lite'),
    );

  it('replaces the listed one in the cost', async () => {
    const { result } = await reviewAt('{ input: 1, output: 2, cache_read: 0.5, cache_write: 4 }');

    expect(result.cost_usd).toBe(0.0232);
  });

  it('counts against the ceiling', async () => {
    const { skill, requests } = await reviewAt('{ input: 1000, output: 1000 }');

    expect([requests, skill.failures[0].cause.kind]).toEqual([[], 'budget_exceeded']);
  });
});
