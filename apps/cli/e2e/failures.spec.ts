import { readdirSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { repoWithChange } from '@pragent/testing/git-repo';
import { modelThat, reviewLite, startPragent } from '@pragent/testing/pragent';
import { BUG, numberedLines, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { call, decide, filesSent, isVerification, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const OVERFLOW = { status: 400, body: { error: { message: 'prompt is too long: 201234 tokens > 200000 maximum' } } };
const READ = { calls: [call('read_file', { path: 'src/prices.js' })] };
const CLEAN = '```json\n{"findings": []}\n```';
const never = () => new Promise(() => undefined);

const repo = repoWithBug();

async function expectFailure(answer, kind, protocol) {
  const env = { PRAGENT_STALL_TIMEOUT: answer.fault === 'stall' ? '200ms' : '' };
  const { result, skill, code } = await reviewLite(repo, () => answer, { protocol, env, args: ['--fail-on=failure'] });

  expect([code, result.verdict, skill.verdict]).toEqual([1, 'failed', 'failed']);
  expect(skill.files).toMatchObject({ reviewed: [], not_reviewed: [{ path: 'src/cart.js', cause: { kind } }] });
  expect(result.comment.markdown).toContain('Review failed');
  expect(result.comment.markdown).not.toMatch(/No blocking issues|✅/);
}

describe.each(['anthropic-messages', 'openai-responses', 'openai-completions'])(
  'on %s, it is no pass when',
  (protocol) => {
    it.each([
      ['the stream ends early', { ...submit(), fault: 'cut' }, 'provider_error'],
      ['the stream stalls', { ...submit(), fault: 'stall' }, 'provider_error'],
      ['a web page answers', { fault: 'html' }, 'provider_error'],
      ['the output limit is reached', { ...submit(), stop: 'length' }, 'no_answer'],
      ['the arguments are cut off', { calls: [{ name: 'submit_review', rawArgs: '{"findings": [' }] }, 'no_answer'],
    ])('%s', (_, answer, kind) => expectFailure(answer, kind, protocol));
  },
);

it.each([
  ['a refused key', { status: 401 }, 'provider_error'],
  ['a dropped connection', { fault: 'reset' }, 'provider_error'],
  ['an overflow', OVERFLOW, 'context_overflow'],
  ['an empty message', { text: '' }, 'no_answer'],
  ['approval in prose', { text: 'Looks good to me.' }, 'no_answer'],
  ['a clean block that does not end the message', { text: `${CLEAN}\nLet me check that…` }, 'no_answer'],
  ['a clean block at the output limit', { text: CLEAN, stop: 'length' }, 'no_answer'],
  ['no list of findings', { calls: [call('submit_review', { summary: 'Fine.' })] }, 'no_answer'],
  ['null for findings', { calls: [call('submit_review', { findings: null })] }, 'no_answer'],
  ['an unknown severity', submit([{ ...BUG, severity: 'critical' }]), 'no_answer'],
  ['endless reading', READ, 'step_limit'],
])('%s is no pass', (_, answer, kind) => expectFailure(answer, kind));

it('exits 0 after a failed review unless --fail-on says otherwise', async () => {
  const { code, skill, requests } = await reviewLite(repo, () => ({ status: 429 }), { args: ['--fail-on=blocking'] });

  expect(code).toBe(0);
  expect(requests).toHaveLength(4);
  expect(skill.failures[0].message).toMatch(/at step 1 \(HTTP 429\).*Gave up after 4 attempts/);
});

it('retries the step, not the run', async () => {
  const answers = [READ, { status: 503 }, submit()];
  const { result, requests } = await reviewLite(repo, () => answers.shift());

  expect(result.verdict).toBe('no_blocking_issues');
  expect(requests.map(({ step }) => step)).toEqual([1, 2, 2]);
});

it('hands a malformed answer back once, and takes a final JSON block', async () => {
  const answers = [submit([{ ...BUG, title: undefined }]), { text: `Here it is.\n${CLEAN}` }];
  const { result, requests } = await reviewLite(repo, () => answers.shift());

  expect(requests[1].lastMessage).toContain('findings[0].title');
  expect(result.verdict).toBe('no_blocking_issues');
});

it('names the step and the last tool call when time runs out', async () => {
  const { skill } = await reviewLite(repo, ({ step }) => (step === 1 ? READ : never()), { args: ['--timeout=8s'] });

  expect(skill.failures).toMatchObject([{ files: ['src/cart.js'], cause: { kind: 'timeout' } }]);
  expect(skill.failures[0].message).toBe(
    'Timed out after 6.8s (review budget 8s) during step 2; the last tool call was read_file on src/prices.js.',
  );
});

it('asks for the answer when the tool budget is spent, and says so', async () => {
  const script = ({ lastMessage }) => (lastMessage.includes('budget is spent') ? submit() : READ);
  const { skill, requests } = await reviewLite(repo, script, {
    args: skillArgs({ frugal: '---\ntool_budget: 2\n---\nLook.' }),
  });

  expect(requests).toHaveLength(4);
  expect(skill.notes).toEqual([expect.stringContaining('spent the tool budget of 2 calls')]);
});

it('sends nothing that the ceiling cannot cover', async () => {
  const { result, skill, requests } = await reviewLite(repo, () => submit(), { args: ['--max-cost=0.01'] });

  expect(requests).toEqual([]);
  expect(skill.failures).toMatchObject([{ cause: { kind: 'budget_exceeded' } }]);
  expect(result.comment.markdown).toContain('budget exceeded, partial review');
});

describe('a change of several files', () => {
  const large = repoWithBug({}, { 'src/a.js': numberedLines(200), 'src/z.js': numberedLines(200) });
  const args = ['--context-limit=12000'];

  it('keeps the findings of the batches that finished beside the one that failed', async () => {
    const script = (request) => {
      if (isVerification(request)) return decide(true);
      return filesSent(request).includes('src/z.js') ? { status: 400 } : submit([BUG]);
    };
    const { result, skill } = await reviewLite(large, script, { args });

    expect([result.verdict, skill.verdict]).toEqual(['has_blocking_issues', 'failed']);
    expect(skill).toMatchObject({ batches: 2, batches_finished: 1, findings: [{ line: 5 }] });
    expect(skill.failures).toMatchObject([{ files: ['src/z.js'], message: expect.stringMatching(/^Batch 2 of 2: /) }]);
  });

  it('halves a batch that overflows', async () => {
    const { result, skill } = await reviewLite(large, (request) =>
      filesSent(request).length > 1 ? OVERFLOW : submit(),
    );

    expect(result.verdict).toBe('no_blocking_issues');
    expect(skill.files.reviewed).toEqual(['src/a.js', 'src/cart.js', 'src/z.js']);
  });

  it('prints what it has on Ctrl+C, and leaves nothing behind', async () => {
    const model = await modelThat((request) => {
      if (filesSent(request).includes('src/cart.js')) return submit([{ ...BUG, severity: 'suggestion' }]);
      child.kill('SIGINT');
      return never();
    });
    const TMPDIR = tempDir();
    const options = { cwd: large.dir, env: { ...model.env(), TMPDIR } };
    const { child, done } = startPragent(['--format=json', '--tier=lite', '--concurrency=1', ...args], options);
    const { stdout, code } = await done;

    const [skill] = JSON.parse(stdout).skills;
    expect(code).toBe(130);
    expect(skill.findings).toMatchObject([{ line: 5 }]);
    expect(skill.files.not_reviewed).toMatchObject([{ path: 'src/z.js', cause: { kind: 'cancelled' } }]);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});

it('fails only the files that are too large', async () => {
  const files = { 'huge.js': numberedLines(70_000), 'line.js': `${'x'.repeat(200_000)}\n`, 'small.js': 'ok();\n' };
  const { result, skill } = await reviewLite(repoWithChange({}, files), () => submit());

  expect(result.verdict).toBe('failed');
  expect(skill.files.reviewed).toEqual(['small.js']);
  expect(skill.files.not_reviewed).toMatchObject(
    ['huge.js', 'line.js'].map((path) => ({ path, cause: { kind: 'too_large' } })),
  );
});
