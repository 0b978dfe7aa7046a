import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { EXECUTABLE, modelThat, pragent } from '@pragent/testing/pragent';
import { BUG, repoWithBug } from '@pragent/testing/samples';
import { call, decide, isVerification, reporting, submit } from '@pragent/testing/scripts';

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

it('has help with every flag and examples', async () => {
  const { stdout, code } = await pragent(['--help']);

  expect(code).toBe(0);
  expect(stdout).toMatch(/--base <rev>[^]*--fail-on[^]*Examples:\n {2}pragent /);
});
