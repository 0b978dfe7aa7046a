import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { pragent } from '@pragent/testing/pragent';
import { BUG, fileWith, repoWithBug } from '@pragent/testing/samples';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { reporting } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { agent, builtAgent, RESULT_TOKEN } from './agent';

const repo = repoWithBug();

describe('a completed review', () => {
  it('exits with 0 though it blocks, and has stdout to itself', async () => {
    const { code, stdout, stderr, result, skill } = await builtAgent(repo, {}, { script: reporting([BUG]) });

    expect(code).toBe(0);
    expect(stdout).toBe(`${JSON.stringify(result)}\n`);
    expect(result).toMatchObject({ base: repo.base, head: repo.head, verdict: 'has_blocking_issues', tier: null });
    expect(skill.findings).toMatchObject([{ title: BUG.title, line: 5, verified: true }]);
    expect(result.comment.markdown).toContain(skill.findings[0].id);
    expect(stderr).toMatch(/^\[code-review\] step 1: started$/m);
  });

  it('exits with 0 when every skill failed, and repeats no secret that the provider does', async () => {
    const script = () => ({ status: 401, body: { error: { message: `Not ${SCRIPTED_KEY}, nor ${RESULT_TOKEN}` } } });
    const { code, result, skill, stderr } = await agent(repo, {}, { script });

    expect([code, result.status, result.verdict]).toEqual([0, 'completed', 'failed']);
    expect(skill.failures[0].cause.message).toContain('Not [redacted], nor [redacted]');
    expect(stderr).toContain('Not [redacted], nor [redacted]');
  });

  it('keeps its comment within --max-comment-size, in bytes, and its findings whole', async () => {
    const explanation = 'Ünïcödé '.repeat(300).trim();
    const script = reporting([{ ...BUG, explanation }]);
    const { result, skill } = await agent(repo, { 'max-comment-size': '900' }, { script });

    expect(Buffer.byteLength(result.comment.markdown)).toBeLessThanOrEqual(900);
    expect(result.comment.markdown).toContain(BUG.title);
    expect(skill.findings[0].explanation).toBe(explanation);
  });

  it('stays under --max-cost', async () => {
    const { skill, requests } = await agent(repo, { 'max-cost': '0.0001' });

    expect(skill.failures[0].cause.kind).toBe('budget_exceeded');
    expect(requests).toEqual([]);
  });
});

function withoutBlob() {
  const broken = repoWithBug();
  const id = broken.git('rev-parse', 'HEAD:src/cart.js');
  rmSync(join(broken.dir, '.git/objects', id.slice(0, 2), id.slice(2)));
  return { 'repo-path': broken.dir, base: broken.base, head: broken.head };
}

describe('a review that cannot run', () => {
  // Stands in for a bug, whose message even holds a secret.
  const fault = `--import=data:text/javascript,Date.prototype.toISOString=()=>{throw(Error(process.env.PRAGENT_RESULT_TOKEN))}`;

  it.each([
    ['usage', 2, () => ({ 'no-such-flag': 'x' }), /unknown option '--no-such-flag'.*agent --help/],
    ['checkout_missing', 3, () => ({ 'repo-path': join(repo.dir, 'src') }), /not the top of its work tree/],
    ['commit_missing', 3, () => ({ base: '1'.repeat(40) }), /base 1+ is not a commit/],
    ['head_mismatch', 3, () => ({ head: repo.base }), /HEAD is/],
    ['diff_failed', 3, withoutBlob, /git fsck|clone/],
    ['skills_invalid', 3, () => ({ skill: fileWith('a.md', '---\npaths: [api/]\n---\nLook.') }), /api\//],
    ['internal', 3, () => ({ skill: 'rules' }), /please report it: \[redacted\]$/],
  ])('is %s, with exit code %d and a comment', async (error, exit, flags, words) => {
    const given = flags();
    const { code, result, stderr, requests } =
      error === 'internal' ? await builtAgent(repo, given, { env: { NODE_OPTIONS: fault } }) : await agent(repo, given);

    expect(code).toBe(exit);
    expect(result).toMatchObject({ status: 'error', base: given.base ?? repo.base, head: given.head ?? repo.head });
    expect(result.error).toEqual({ code: error, message: expect.stringMatching(words) });
    expect(result.comment.markdown).toMatch(new RegExp(`^<!-- pragent -->\n\n### .*could not run[^]*${error}`));
    expect(stderr).toContain(result.error.message);
    expect(requests).toEqual([]);
  });

  it.each([
    [{ base: 'main' }, /--base="main" is not a commit id/],
    [{ head: 'A'.repeat(40) }, /--head=.* lowercase/],
    [{ 'repo-path': undefined }, /--repo-path is required/],
    [{ skill: undefined }, /no skill is named/],
    [{ platform: 'github' }, /--platform is a flag of pragent review/],
    [{ timeout: '600' }, /--timeout="600" is not a duration/],
    [{ previous: true }, /--previous.* missing/],
    [{ instructions: '/no/such/instructions.md' }, /--instructions .* does not exist/],
  ])('is a usage error with %j', async (flags, words) => {
    const { code, result } = await agent(repo, flags);

    expect(code).toBe(2);
    expect(result.error).toEqual({ code: 'usage', message: expect.stringMatching(words) });
  });

  it('is a usage error without a model, under the comment id of the org policy', async () => {
    const policy = fileWith('policy.yml', 'comment: { id: forks }');
    const env = { PRAGENT_MODEL: '', PRAGENT_BASE_URL: '', PRAGENT_API_KEY: '', PRAGENT_ORG_POLICY: policy };
    const { code, result } = await agent(repo, {}, { env });

    expect([code, result.error.message]).toEqual([2, expect.stringMatching(/^no model is configured/)]);
    expect(result.comment.markdown).toMatch(/^<!-- pragent -->\n<!-- pragent:id forks -->/);
  });

  it('is only logged when there is no target', async () => {
    const cwd = tempDir();
    const none = await agent(repo, { result: undefined }, { cwd });
    const valueless = await agent(repo, { result: '--scrub-instructions' }, { cwd });

    expect(none).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('nowhere to go') });
    expect(valueless).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('another flag') });
    expect(readdirSync(cwd)).toEqual([]);
  });
});

it('prints its help, and delivers nothing', async () => {
  const path = join(tempDir(), 'result.json');
  const { code, stdout } = await pragent(['agent', '--result', path, '--help']);

  expect([code, existsSync(path)]).toEqual([0, false]);
  expect(stdout).toMatch(/^Usage: pragent agent[^]*--result-url/);
});
