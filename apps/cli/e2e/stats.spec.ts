import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { pragent, reviewLite } from '@pragent/testing/pragent';
import { anOutcomeRecord, aRunRecord, aSpending, jsonLines } from '@pragent/testing/record-factories';
import { BUG, FAKE_TOKEN, fileWith, repoWithBug } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const historyOf = (records) => fileWith('runs.jsonl', jsonLines(records));
const stats = (args, options) => pragent(['stats', ...args], options);
const sum = (values) => values.reduce((total, value) => total + value, 0);

it('merges the artifacts of real reviews, and agrees with what the provider billed', async () => {
  const [repo, artifacts] = [repoWithBug(), tempDir()];
  const job = (name, script, model) =>
    reviewLite(repo, script, { args: ['--runs-dir', join(artifacts, name), `--model=${model}`] });
  const [found, failed, unpriced] = await Promise.all([
    job('found', reporting([BUG]), 'claude-sonnet-5'),
    job('failed', () => ({ text: 'I would rather not.' }), 'claude-sonnet-5'),
    job('unpriced', reporting([]), 'home-made'),
  ]);
  cpSync(join(artifacts, 'found'), join(artifacts, 'again/found'), { recursive: true });
  appendFileSync(join(artifacts, 'failed/runs.jsonl'), '{"type":"run","schema_ver');

  const { stdout, stderr, code } = await stats([artifacts, '--by=model', '--since=1d', '--format=json']);
  const { schema_version: version, total, groups, input } = JSON.parse(stdout);
  const usages = (...jobs) => jobs.flatMap(({ requests }) => requests.map(({ usage }) => usage));
  const bill = sum(
    usages(found, failed).map((u) => 3 * u.input + 15 * u.output + 0.3 * u.cacheRead + 3.75 * u.cacheWrite),
  );
  const all = usages(found, failed, unpriced);

  expect([code, version]).toEqual([0, 1]);
  expect(stderr).toMatch(/^warning: Skipped 1 torn or malformed line, the first at .*failed.runs\.jsonl:2\.\n$/);
  expect(input).toMatchObject({ files: 4, repeated_runs: 1, malformed_lines: 1 });
  expect(total).toMatchObject({ runs: 3, unpriced_runs: 1, tiers: { lite: 3 }, failures: { no_answer: 1 } });
  expect(total.cost_usd).toBeCloseTo(bill / 1e6, 5);
  expect(total.tokens).toMatchObject({
    in: sum(all.map((usage) => usage.input + usage.cacheRead + usage.cacheWrite)),
    cached: sum(all.map((usage) => usage.cacheRead)),
    out: sum(all.map((usage) => usage.output)),
  });
  expect(groups).toMatchObject([
    { name: 'claude-sonnet-5', runs: 2, cost_usd: total.cost_usd },
    { name: null, runs: 3, cost_usd: 0 },
    { name: 'home-made', runs: 1, cost_usd: null },
  ]);
});

it("prints a table of the user's own history", async () => {
  const many = (amount, overrides) => Array.from({ length: amount }, () => anOutcomeRecord(overrides));
  const history = historyOf([
    aRunRecord({ cost_usd: 1200 }),
    aRunRecord({ tier: 'full', latency_ms: 90_000, failures: ['timeout'] }),
    aRunRecord({ repo: 'acme/lab', cost_usd: null, started_at: '2026-02-03T10:00:00.000Z' }),
    ...many(10, { confidence: 0.6, outcome: 'dismissed' }),
    ...many(20, { confidence: 0.9 }),
    ...many(1, { skill: 'tests' }),
  ]);

  expect((await stats([], { env: { PRAGENT_RUNS_DIR: join(history, '..') } })).stdout).toBe(`\
3 runs, 2026-02-01 to 2026-02-03

Repository  Runs        Cost  Per run  Median    p95  Cached  Failed  False pos.
acme/shop      2   $1,200.25  $600.13     12s  1m30s     60%       1         32%
acme/lab       1     unknown        –     12s    12s     60%       0           –
Total          3  $1,200.25+  $600.13     12s  1m30s     60%       1         32%

Tiers: lite 2 (67%), full 1 (33%)
Failures: timeout 1 (33%)

False positives by skill
  security: 33% (10 of 30 rejected)
    Needs min_confidence 0.65. That hides 10 rejected and 0 accepted suggestions, and leaves 0% rejected.
  tests: 0% (0 of 1 rejected)
    Too early for advice: 1 of the 30 judged suggestions that it needs.

Costs leave out 1 run on a model without a price. Read 34 lines in 1 file.
`);
});

it('says so before the first review', async () => {
  expect(await stats([])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^No runs\n/),
    stderr: expect.stringContaining('No review is recorded in'),
  });
});

describe('a name from a history', () => {
  const name = `"><img src=x>&amp;\x1b[2J\n${FAKE_TOKEN}`;
  const history = historyOf([
    aRunRecord({ failures: [name, '__proto__'], skills: [aSpending({ name })] }),
    anOutcomeRecord({ skill: name }),
  ]);

  it('stays text in the terminal and on a page that asks for nothing', async () => {
    const [path, env] = [join(tempDir(), 'stats.html'), { GITHUB_TOKEN: FAKE_TOKEN }];
    const [{ stdout }, piped] = await Promise.all([
      stats([history, '--by=skill', '--html', path], { env }),
      stats([history, '--by=skill', '--html'], { env }),
    ]);
    const page = readFileSync(path, 'utf8');

    expect(piped.stdout).toBe(page);
    expect(stdout).toContain(String.raw`><img src=x>&amp;\u001b[2J\n`);
    expect(stdout).toContain('__proto__ 1');
    expect(stdout + page).not.toMatch(new RegExp(`\x1b|${FAKE_TOKEN}`));
    expect(page).toContain('&#34;&#62;&#60;img src=x&#62;&#38;amp;');
    expect(page).toContain('Cost per day');
    expect(page).not.toMatch(/<(img|script|link)|url\(|@import|https?:|NaN|undefined/);
  });
});

describe('a mistake', () => {
  const history = historyOf([aRunRecord()]);

  it.each([
    [['nowhere'], 2, 'nowhere does not exist'],
    [['.'], 2, 'found no runs.jsonl in .'],
    [[history, '--since=last week'], 2, '--since takes a date'],
    [['--html', history], 2, '--html takes the .html file to write'],
    [[history, '--format=json', '--html'], 2, 'would share stdout'],
    [[history, '--html=no/such.html'], 4, 'cannot write the page'],
  ])('gets one line, and harms no history (%#)', async (args, exitCode, message) => {
    const before = readFileSync(history, 'utf8');
    const { code, stderr } = await stats(args);

    expect(code).toBe(exitCode);
    expect(stderr.trimEnd().split('\n')).toEqual([expect.stringContaining(message)]);
    expect(readFileSync(history, 'utf8')).toBe(before);
  });
});
