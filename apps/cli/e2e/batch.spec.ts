import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { batchesThat } from '@pragent/testing/message-batches';
import { modelThat, pragent, startPragent } from '@pragent/testing/pragent';
import { BUG, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { call, decide, isVerification, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const review = async ({ env }, ...args) => {
  const run = await pragent(['--batch', '--format=json', ...args], { cwd: repoWithBug().dir, env });
  return JSON.parse(run.stdout);
};

it('reviews through batches at half the price, though a poll fails', async () => {
  const provider = await batchesThat(
    (request) => {
      if (isVerification(request)) return decide(true);
      if (request.step > 1) return submit([BUG]);
      return { thinking: 'Who calls it?', text: 'Reading.', calls: [call('read_file', { path: 'src/prices.js' })] };
    },
    (poll) => ['in_progress', 503, 'ended'][poll - 1],
  );
  const result = await review(provider, '--skill=code-review');

  expect(result.skills[0].findings).toMatchObject([{ title: BUG.title, verified: true }]);
  expect(provider.batches).toHaveLength(3);
  // Three calls of 1,000 tokens at $3 and 200 at $15 a million, halved.
  expect(result.cost_usd).toBe(0.009);
  const [second] = provider.batches[1].asked;
  expect(second.toolResults[0]).toContain('item.cents');
  expect(second.body.messages[1].content).toMatchObject([
    { thinking: 'Who calls it?', signature: 'signed' },
    { text: 'Reading.' },
    { input: { path: 'src/prices.js' } },
  ]);
  expect(second.body.system[0].cache_control.ttl).toBe('1h');
});

it('sends runs together, gives each its own answer, and fails only the one that errs', async () => {
  const refusal = { type: 'errored', error: { error: { type: 'invalid_request_error', message: 'Not this one' } } };
  const provider = await batchesThat(({ prompt }) => {
    const [, name] = /Look for (\w+)s\./.exec(prompt);
    return name === 'plum' ? { result: refusal } : submit([], { summary: `No ${name}.` });
  });
  const skills = Object.fromEntries(['apple', 'pear', 'plum', 'fig'].map((name) => [name, `Look for ${name}s.`]));
  const result = await review(provider, ...skillArgs(skills));

  // The first writes the cache for the others.
  expect(provider.batches.map(({ asked }) => asked.length)).toEqual([1, 3]);
  expect(result.skills.map(({ summaries, failures }) => summaries[0]?.text ?? failures[0].message)).toEqual([
    'No apple.',
    'No pear.',
    expect.stringContaining('Not this one'),
    'No fig.',
  ]);
  expect(result.verdict).toBe('failed');
});

it('cancels its batch when it is stopped', async () => {
  const provider = await batchesThat(submit, () => 'in_progress');
  const { child, done } = startPragent(['--batch', '--skill=code-review', '--format=json'], {
    cwd: repoWithBug().dir,
    env: provider.env,
  });
  while (!provider.batches[0]?.polls) await sleep(20);
  child.kill('SIGTERM');

  expect(JSON.parse((await done).stdout).skills[0].failures[0].cause.kind).toBe('cancelled');
  expect(provider.batches).toMatchObject([{ isCancelled: true }]);
});

it('replays through batches', async () => {
  const options = { cwd: repoWithBug().dir, env: { PRAGENT_RUNS_DIR: tempDir() } };
  const online = await modelThat(() => ({ ...submit(), usage: { input: 1000, output: 200 } }));
  await pragent(['--tier=lite'], { ...options, env: { ...options.env, ...online.env('anthropic-messages') } });
  const provider = await batchesThat(() => submit());
  const { stdout } = await pragent(['replay', 'last', '--batch'], {
    ...options,
    env: { ...options.env, ...provider.env },
  });

  expect(stdout).toContain('From $0.0060 to $0.0030 (-50%)');
});

it('is refused for a review that publishes, and for another provider', async () => {
  const model = await modelThat(() => submit());
  const options = { cwd: repoWithBug().dir, env: model.env() };
  const [publishing, elsewhere] = await Promise.all([
    pragent(['--batch', '--pr', `${model.url}/acme/shop/pulls/1`], options),
    pragent(['--batch', '--tier=lite'], options),
  ]);

  expect(publishing).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot publish') });
  expect(elsewhere).toMatchObject({ code: 2, stderr: expect.stringContaining("--batch needs Anthropic's own API") });
  expect(model.requests).toEqual([]);
});
