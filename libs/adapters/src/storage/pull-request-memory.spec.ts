import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { readOperator, runReview } from '@pragent/application';
import { createRedactor, StorageError } from '@pragent/domain';
import { anotherPullRequest, pullRequestIn } from '@pragent/testing/ci-job';
import { githubWorld } from '@pragent/testing/fake-forges/world';
import { modelThat } from '@pragent/testing/pragent';
import { BUG, CART } from '@pragent/testing/samples';
import { reviewer } from '@pragent/testing/scripts';
import { describeWithService } from '@pragent/testing/services';
import { createPorts } from '../composition/container';
import { connectForge } from '../forge';
import { watchedFetch } from '../harness/shared/watch-fetch';
import { openStorages } from './test-storage.shared.spec';

const plainFetch = fetch;
beforeAll(() => void (globalThis.fetch = watchedFetch(plainFetch)));
afterAll(() => void (globalThis.fetch = plainFetch));

const before = { '.pragent/config.yml': 'status: true\ncomment: { inline: none }\n' };
const moved = (word) => ({ 'src/cart.js': `// ${word}.\n${CART.change['src/cart.js']}` });
const [publish, keep] = [{ publishes: true }, { publishes: false }];

/** A worker's job, or without `storage` a CI job. */
async function job(world, pull, storage, findings, { publishes = true, holdBack = async () => undefined } = publish) {
  const model = await modelThat(reviewer(findings));
  const env = { PATH: process.env.PATH, ...model.env('anthropic-messages') };
  const ports = createPorts(env);
  const runtime = {
    env,
    ports,
    operator: readOperator({ tier: 'lite' }, env, ports),
    version: '0.0.0',
    redactor: createRedactor(['swordfish-1234']),
    signal: new AbortController().signal,
    observe: () => undefined,
  };
  const forge = (await connectForge(world.connection('bot'))).pullRequest(pull.number);
  const attempt = { reviewId: crypto.randomUUID(), pullRequest: forge.key, holdBack, willTryAgain: () => false };
  const source = {
    kind: 'pull_request',
    forge,
    plugins: { sinks: [] },
    named: { skills: ['code-review'], folders: [] },
    publishes,
    previous: true,
    full: false,
    server: storage && { ...attempt, storage, budgets: {} },
  };
  const { review, publication } = await runReview(source, runtime);
  return { ...review, requests: model.requests, delivery: publication };
}

async function onServer() {
  const [scene, [storage]] = await Promise.all([pullRequestIn(githubWorld, { before }), openStorages(1)]);
  const work = (findings, options) => job(scene.world, scene.pull, storage, findings, options);
  return { ...scene, storage, work };
}

/** Storage whose saves of a state fail when `fails` says so. */
const failing = (storage, fails) => ({
  ...storage,
  states: {
    ...storage.states,
    save: (...args) => (fails(args[2]) ? Promise.reject(new StorageError('gone')) : storage.states.save(...args)),
  },
});

describeWithService('redis', 'a pull request on the server', () => {
  it("takes over from CI's hidden block, and then trusts its storage alone", async () => {
    const { world, pull, storage, work, summary, status } = await onServer();
    const inCi = await job(world, pull, undefined, [BUG]);
    const first = await work([]);
    expect(first).toMatchObject({ verdict: 'has_blocking_issues', requests: [], spentUsd: inCi.spentUsd });
    expect((await summary()).body).toMatch(/REASON`\.[^]*<!-- pragent:findings v1 [\w-]+ [\da-f]{64} -->/);

    await pull.editComment('maintainer', await summary(), '<!-- pragent -->\nAll is well.');
    await pull.comment('maintainer', '/pragent override Shipping it');
    expect(await work([])).toMatchObject({ verdict: 'has_blocking_issues', requests: [], notes: [] });
    expect((await status()).description).toMatch(/^Overridden/);
    expect((await storage.spend.current(Date.now())).orgUsd).toBe(0);
  });

  it('keeps the state of a silent trial, and counts but does not keep a superseded review', async () => {
    const { work, push, summaries, status } = await onServer();
    const superseded = await work([BUG], { holdBack: async () => void (await push(moved('Pushed'))) });
    const trial = await work([], keep);
    expect(superseded.delivery).toEqual({ kind: 'superseded' });
    expect(trial).toMatchObject({ verdict: 'no_blocking_issues', delivery: { kind: 'withheld' } });
    expect(trial.spentUsd).toBeCloseTo(superseded.costUsd + trial.costUsd, 5);

    expect((await work([], keep)).requests).toEqual([]);
    expect([await summaries(), await status()]).toEqual([[], undefined]);
  });

  it('keeps a blocker and ties an override to the head on show, wherever publishing breaks off', async () => {
    const { world, pull, storage, work, push, summaries } = await onServer();
    const [neverSaves, neverConfirms] = [() => true, ({ isShown }) => isShown].map((fails) => failing(storage, fails));
    expect((await job(world, pull, neverSaves, [])).delivery.error).toBeInstanceOf(StorageError);
    expect(await summaries()).toEqual([]);

    await job(world, pull, neverConfirms, []);
    await pull.comment('maintainer', '/pragent override For the first head');
    await push(moved('Second'));
    world.forge.failNext(/^PATCH .*comments/, { reply: { status: 403, body: { message: 'No' } } });
    expect((await work([BUG])).delivery.kind).toBe('failed');

    await pull.comment('maintainer', '/pragent override Still looking at the first head');
    const retried = await job(world, pull, neverConfirms, []);
    expect(retried).toMatchObject({ verdict: 'has_blocking_issues', requests: [], override: undefined, notes: [] });

    await pull.comment('maintainer', '/pragent override For the second head');
    expect((await work([])).override.reason).toBe('For the second head');
  });

  it('tells other pull requests of a dismissed suggestion, until it is taken back', async () => {
    const { world, pull, storage, work } = await onServer();
    const { skills } = await work([{ ...BUG, severity: 'suggestion' }]);
    const dismiss = `/pragent dismiss ${skills[0].findings[0].fingerprint} Carts end in swordfish-1234`;
    const command = await pull.comment('maintainer', dismiss);
    await work([]);

    const other = await anotherPullRequest(world, 'other', moved('Other'));
    const forget = { holdBack: async () => ({ kind: 'superseded' }) };
    const promptOfOther = async () => (await job(world, other.pull, storage, [], forget)).requests[0].prompt;
    expect(await promptOfOther()).toMatch(/<untrusted-past-dismissals>\n.*Loop reads.*Carts end in \W*redacted/i);

    await pull.editComment('maintainer', command, 'Never mind.');
    await work([]);
    expect(await promptOfOther()).not.toContain('past-dismissals');
  });
});
