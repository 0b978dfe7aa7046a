import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { BUG, fileWith, repoWithBug } from '@pragent/testing/samples';
import { submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { pathWithGit, receiverThat, startAgent, untilExists } from './agent';

const repo = repoWithBug();
const CANCELLED = { verdict: 'failed', files: { not_reviewed: [{ path: BUG.file, cause: { kind: 'cancelled' } }] } };

it.each(['SIGTERM', 'SIGINT'])(
  'after %s in mid-run, finished work is delivered and the rest is cancelled',
  async (signal) => {
    const receiver = await receiverThat(503, 200);
    const skill = [fileWith('quick.md', 'Answer at once.'), fileWith('slow.md', 'Take for ever.')];
    function script({ prompt }) {
      if (prompt.includes('Answer at once.')) return submit([{ ...BUG, severity: 'suggestion' }]);
      child.kill(signal);
      return { fault: 'stall' };
    }
    const { child, done } = await startAgent(repo, { skill, concurrency: '1', 'result-url': receiver.url }, { script });
    const { code, result } = await done;

    expect([code, result.status, result.verdict]).toEqual([0, 'completed', 'failed']);
    expect(result.skills).toMatchObject([
      { verdict: 'no_blocking_issues', findings: [{ title: BUG.title }] },
      CANCELLED,
    ]);
    expect(receiver.results()).toEqual([result, result]);
  },
);

/** Sends SIGTERM while git waits for the file `go`. */
async function stopWhileGitWaits() {
  const [waiting, go] = [join(tempDir(), 'waiting'), join(tempDir(), 'go')];
  const PATH = pathWithGit(`: > '${waiting}'; while [ -e '${waiting}' ] && [ ! -e '${go}' ]; do sleep 0.02; done`);
  const { child, done } = await startAgent(repo, {}, { env: { PATH } });
  await untilExists(waiting);
  child.kill('SIGTERM');
  return { go, done };
}

it('after SIGTERM before the review, every file is cancelled and no model is called', async () => {
  const { go, done } = await stopWhileGitWaits();
  writeFileSync(go, '');

  expect(await done).toMatchObject({ code: 0, skill: CANCELLED, requests: [] });
});

it('after SIGTERM, a checkout that never opens is an error result', async () => {
  const { code, result } = await (await stopWhileGitWaits()).done;

  expect(code).toBe(3);
  expect(result.error).toEqual({ code: 'internal', message: expect.stringMatching(/^cancelled by SIGTERM/) });
});

it('SIGTERM during delivery ends the wait, and leaves one retry', async () => {
  const receiver = await receiverThat((response) => {
    if (receiver.requests.length === 1) child.kill('SIGTERM');
    response.writeHead(503).end();
  });
  const flags = { skill: 'rules', 'result-url': receiver.url };
  const { child, done } = await startAgent(repo, flags, { env: { PRAGENT_RETRY_DELAY: '1h' } });

  expect([(await done).code, receiver.results().length]).toEqual([4, 2]);
});
