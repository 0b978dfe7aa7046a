import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { EXECUTABLE, modelThat, pragent } from '@pragent/testing/pragent';
import { BUG, FAKE_TOKEN, repoWithBug } from '@pragent/testing/samples';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { call, decide, isVerification, reporting, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

async function run(script, args, { env, repo = repoWithBug(), protocol } = {}) {
  const model = await modelThat(script);
  return {
    ...(await pragent(['--tier=lite', ...args], { cwd: repo.dir, env: { ...model.env(protocol), ...env } })),
    model,
  };
}

it('prints findings with their code, and plain progress lines, when nobody is watching', async () => {
  const script = (request) => {
    if (isVerification(request)) return decide(true);
    const answer = submit([BUG], {
      summary: 'Read the loop.',
      confidence: 2,
      confidence_reason: 'Every total throws.',
    });
    return request.step === 1 ? { calls: [call('grep', { pattern: 'total' })] } : answer;
  };
  const { stdout, stderr } = await run(script, ['--format=text'], { repo: repoWithBug({}, { 'go.sum': 'a\n' }) });

  expect(stdout.replace(/\w{7}\.\.\w{7}/, 'BASE..HEAD').replace(/[\d.]+s\n$/, 'TIME')).toMatchSnapshot();
  expect(stderr).toContain('[code-review] step 1: grep for total\n');
  expect(stdout + stderr).not.toContain('\x1b');
});

(process.platform === 'linux' ? it : it.skip)(
  'uses colour and live progress on a terminal, and gives the model no control of it',
  async () => {
    const model = await modelThat(reporting([{ ...BUG, title: 'Title\x1b]0;owned\x07' }]));
    const options = { cwd: repoWithBug().dir, env: { PATH: process.env.PATH, TERM: 'xterm', ...model.env() } };
    const { stdout } = await promisify(execFile)(
      'script',
      ['-qec', `"${EXECUTABLE}" --tier=lite`, '/dev/null'],
      options,
    );

    expect(stdout).toMatch(/[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] Reviewing 1 file/);
    expect(stdout).toContain('\x1b[31m✖ 1 blocking issue');
    expect(stdout).toContain('Title\\u001b]0;owned\\u0007');
  },
);

it('prints the comment in the configured layout by default', async () => {
  const repo = repoWithBug({ '.pragent/config.yml': '\ufeffcomment:\r\n  layout: [findings, summary]\r\n' });
  const { stdout } = await run(reporting([BUG], { summary: 'Read the loop.' }), [], { repo });

  expect(stdout).toMatch(/^<!-- pragent -->\n[^]*Loop reads past[^]*Read the loop/);
  expect(stdout).not.toContain('Files (');
});

it('prints SARIF', async () => {
  const { stdout } = await run(reporting([BUG]), ['--format=sarif']);

  const location = { physicalLocation: { artifactLocation: { uri: 'src/cart.js' }, region: { startLine: 5 } } };
  expect(JSON.parse(stdout)).toMatchObject({
    version: '2.1.0',
    runs: [{ results: [{ level: 'error', locations: [location] }] }],
  });
});

it.each(['text', 'markdown', 'json', 'sarif'])(
  'redacts secrets from %s, the log and the debug files',
  async (format) => {
    const forgeToken = 'forge-token-5f2b9c';
    const leak = `${SCRIPTED_KEY} ${forgeToken} ${FAKE_TOKEN}`;
    const script = (request) => {
      if (isVerification(request)) return { status: 401, body: { error: { message: `${'x'.repeat(480)} ${leak}` } } };
      if (request.step === 1) return { calls: [call('grep', { pattern: leak })] };
      return submit([{ ...BUG, title: leak, explanation: leak, suggestion: leak }], { summary: leak });
    };
    const folder = tempDir();
    const env = { GITEA_TOKEN: forgeToken, PRAGENT_DEBUG_OUTPUT: join(folder, 'raw.json') };
    const { stdout, stderr } = await run(script, [`--format=${format}`], {
      env,
      repo: repoWithBug({}, { 'a.js': `'${FAKE_TOKEN}'\n` }),
    });

    const debug = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
    const hidden = Buffer.from(/pragent:findings v1 (\S+)/.exec(stdout)?.[1] ?? '', 'base64').toString();
    for (const output of [stdout, stderr, ...debug]) expect(output).toContain('redacted');
    for (const secret of leak.split(' '))
      expect([stdout, stderr, hidden, ...debug].join()).not.toContain(secret.slice(0, 16));
  },
);

it('writes each run to a private debug file, and never over another', async () => {
  const folder = tempDir();
  writeFileSync(join(folder, 'raw.1.json'), 'mine');
  const { stderr } = await run(reporting([BUG]), [], { env: { PERGENT_DEBUG_OUTPUT: join(folder, 'raw.json') } });

  expect(readdirSync(folder)).toEqual(['raw.1.json', 'raw.2.json', 'raw.3.json']);
  expect(readFileSync(join(folder, 'raw.1.json'), 'utf8')).toBe('mine');
  expect(statSync(join(folder, 'raw.2.json')).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(join(folder, 'raw.3.json'), 'utf8').split('\n')[0]).label).toBe('code-review verify');
  expect(stderr).toContain('raw.2.json');
});

it('shows the plan and its cost on a dry run, and calls no model', async () => {
  const options = { repo: repoWithBug({}, { 'go.sum': 'a\n' }), protocol: 'anthropic-messages' };
  const text = await run(() => submit(), ['--dry-run'], options);
  const json = await run(() => submit(), ['--dry-run', '--format=json'], options);

  expect(text.stdout).toMatch(/Batch 1, \d+ tokens: src\/cart.js\n.*lockfile: go.sum[^]*Estimated cost: \$0\.\d\d/);
  expect(JSON.parse(json.stdout).estimated_cost_usd).toBeGreaterThan(0);
  expect([...text.model.requests, ...json.model.requests]).toEqual([]);
});

it('tests the model without a repository', async () => {
  const repo = { dir: tempDir() };
  const good = await run(() => ({ text: 'Hello.' }), ['--test'], { repo });
  const bad = await run(() => ({ status: 401 }), ['--test'], { repo });

  expect(good).toMatchObject({ code: 0, stdout: expect.stringContaining('answered in') });
  expect(bad).toMatchObject({ code: 3, stderr: expect.stringMatching(/HTTP 401.*Check the API key/) });
});

it('has help with every flag and examples', async () => {
  const { stdout, code } = await pragent(['--help']);

  expect(code).toBe(0);
  expect(stdout).toMatch(/--base <rev>[^]*--fail-on[^]*Examples:\n {2}pragent /);
});
