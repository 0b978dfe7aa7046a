import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from '@jest/globals';
import { pragent, reviewLite } from '@pragent/testing/pragent';
import { BUG, FAKE_TOKEN, fileWith, repoWithBug } from '@pragent/testing/samples';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { call, decide, isVerification, reporting, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const DOUBT = { ...BUG, line: 4, quote: 'let sum = 0;', severity: 'suggestion', confidence: 0.2, title: 'Maybe NaN' };
const MISTAKE = { ...BUG, line: 8, quote: 'return sum;', category: 'money', title: 'Returns cents' };

function reviewer(request) {
  if (isVerification(request)) return decide(!request.prompt.includes(MISTAKE.title), 'Cents are intended.');
  const reads = [call('read_file', { path: 'src/prices.js' }), call('grep', { pattern: 'total\\(' })];
  return request.step === 1 ? { calls: reads } : submit([BUG, DOUBT, MISTAKE]);
}

const linesIn = (folder) => readFileSync(join(folder, 'runs.jsonl'), 'utf8').split('\n').filter(Boolean);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
const byRules = (folder, env) => pragent(['--runs-dir', folder], { cwd: repoWithBug().dir, env });

describe('a review', () => {
  it('records the tokens and the cost that the provider reported, and every finding', async () => {
    const folder = tempDir();
    const usage = { input: 100, cacheRead: 2000, cacheWrite: 400, output: 50 };
    const { result, requests } = await reviewLite(repoWithBug(), (request) => ({ ...reviewer(request), usage }), {
      args: ['--runs-dir', folder],
      protocol: 'anthropic-messages',
    });
    const [run, ...findings] = linesIn(folder).map((line) => JSON.parse(line));

    expect(requests).toHaveLength(4);
    expect(run).toMatchObject({
      type: 'run',
      schema_version: 1,
      run_id: result.run_id,
      commit: result.head,
      tier: 'lite',
      tokens: { in: 10_000, cached: 8000, cache_write: 1600, out: 200 },
      // 400 × $3 + 8,000 × $0.30 + 1,600 × $3.75 + 200 × $15, for each million.
      cost_usd: 0.0126,
      findings: { total: 3, posted: 1, suppressed: 2 },
      models: { 'code-review': 'claude-sonnet-5' },
    });
    expect(findings.map(({ title, fate, reason }) => [title, fate, reason]).sort()).toEqual([
      [BUG.title, 'posted', null],
      [DOUBT.title, 'suppressed', 'low_confidence'],
      [MISTAKE.title, 'suppressed', 'refuted'],
    ]);
  });

  it('keeps private files with no secret in them, in the state folder', async () => {
    const state = tempDir();
    const repo = repoWithBug(
      { 'AGENTS.md': `Our key is ${SCRIPTED_KEY}.` },
      { 'src/ci.js': `token = '${FAKE_TOKEN}';\n` },
    );
    await reviewLite(repo, reviewer, { env: { XDG_STATE_HOME: state } });
    const files = filesIn(join(state, 'pragent'));
    const texts = files.map((path) =>
      String(path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)),
    );

    expect(files.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
    expect(texts.join('')).toContain('item.cents');
    expect(texts.join('')).toContain('Our key is');
    expect(texts.join('')).not.toMatch(new RegExp(`${SCRIPTED_KEY}|${FAKE_TOKEN}`));
  });

  it.each([
    ['that the change removes', [{ 'ci.js': `t = '${FAKE_TOKEN}';\n` }, { 'ci.js': 't = env();\n' }], []],
    ['when the rules do not run', [{}, { 'ci.js': `t = '${FAKE_TOKEN}';\n` }], ['--skill=code-review']],
  ])('keeps no secret %s', async (_, files, args) => {
    const folder = tempDir();
    await reviewLite(repoWithBug(...files), () => submit(), { args: ['--runs-dir', folder, ...args] });
    const transcript = String(gunzipSync(readFileSync(filesIn(folder).find((path) => path.endsWith('.gz')))));

    expect(transcript).toContain("t = '[redacted]'");
    expect(transcript).not.toContain(FAKE_TOKEN);
  });

  it('loses nothing to other processes, or to a torn line', async () => {
    const folder = tempDir();
    appendFileSync(join(folder, 'runs.jsonl'), '{"type":"run","run_');
    await Promise.all([1, 2, 3, 4].map(() => byRules(folder)));
    const [torn, ...whole] = linesIn(folder);

    expect(torn).toBe('{"type":"run","run_');
    expect(new Set(whole.map((line) => JSON.parse(line).run_id)).size).toBe(4);
  });

  it('only warns when the history cannot be written', async () => {
    const { result, stderr, code } = await reviewLite(repoWithBug(), reporting([BUG]), {
      args: ['--runs-dir', fileWith('a-file', '')],
    });

    expect([code, result.verdict]).toEqual([0, 'has_blocking_issues']);
    expect(stderr).toContain('warning: The sink runs.jsonl failed');
  });

  it('removes bundles past the limit, and nothing else', async () => {
    const folder = tempDir();
    const daysAgo = (days) => join(folder, 'bundles', new Date(Date.now() - days * 864e5).toISOString().slice(0, 10));
    const places = [daysAgo(9), daysAgo(5), join(folder, 'bundles/0-notes')];
    for (const place of places) mkdirSync(place, { recursive: true });
    await byRules(folder, { PRAGENT_RUNS_KEEP_DAYS: '7' });

    expect(places.map((place) => existsSync(place))).toEqual([false, true, true]);

    await byRules(folder, { PRAGENT_RUNS_KEEP_DAYS: '0' });
    expect(places.map((place) => existsSync(place))).toEqual([false, false, true]);
  });
});

describe('explain', () => {
  const explain = (folder, ...args) => pragent(['explain', '--runs-dir', folder, ...args]);

  it('tells the path from the settings to the cost', async () => {
    const folder = tempDir();
    const repo = repoWithBug(
      { '.pragent/config.yml': 'min_confidence: 0.6\n', 'AGENTS.md': 'Be kind.' },
      { 'go.sum': 'x\n' },
    );
    const usage = { input: 100, cacheRead: 300, output: 50 };
    const { result } = await reviewLite(repo, (request) => ({ ...reviewer(request), usage }), {
      args: ['--runs-dir', folder, '--org-policy', fileWith('org.yml', 'max_comments: 3\nlocked: [max_comments]\n')],
      protocol: 'anthropic-messages',
    });
    const { stdout } = await explain(folder, result.run_id.slice(0, 6));

    expect(
      stdout
        .replaceAll(result.run_id, 'ID')
        .replace(/^ {2}\S+, \w{7}\.\.\w{7}$/m, '  REPO, RANGE')
        .replace(/Began at .*/, 'Began at TIME')
        .replace(/(?<=from |Transcripts: )\/\S*\/(\d+-)?/g, ''),
    ).toMatchSnapshot();
  });

  it('names the nearest runs, an expired one, and a bundle that it cannot read', async () => {
    const folder = tempDir();
    expect((await explain(folder, 'last')).stderr).toContain('holds no run; review something first');
    await byRules(folder);
    await byRules(folder, { PRAGENT_RUNS_KEEP_DAYS: '0' });
    const path = filesIn(folder).find((name) => name.endsWith('.json'));
    const bundle = JSON.parse(readFileSync(path, 'utf8'));
    const kept = bundle.result.run_id;
    const gone = linesIn(folder)
      .map((line) => JSON.parse(line).run_id)
      .find((id) => id !== kept);
    const refusal = (words) => ({ code: 2, stdout: '', stderr: expect.stringContaining(words) });

    expect(await explain(folder, `x${kept.slice(1, 8)}`)).toEqual(refusal(`the nearest are ${kept}`));
    expect(await explain(folder, gone)).toEqual(refusal('its bundle is gone'));
    expect(await explain(folder, 'last')).toEqual(refusal(`${gone} is in runs.jsonl`));
    writeFileSync(path, JSON.stringify({ ...bundle, format_version: 2 }));
    expect(await explain(folder, kept)).toEqual(refusal('written by a newer pragent'));
    writeFileSync(path, JSON.stringify({ ...bundle, plans: 3 }));
    expect(await explain(folder, kept)).toEqual(refusal('is damaged at plans'));
    mkdirSync(join(folder, 'job/runs.jsonl'), { recursive: true });
    expect(await explain(folder, 'zzz')).toEqual(refusal('cannot read'));
  });
});
