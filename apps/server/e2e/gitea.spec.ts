import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { startGuardedRepository } from '@pragent/testing/guarded-repository';
import { describeOnGitea } from '@pragent/testing/gitea-world';
import { EXECUTABLE } from '@pragent/testing/pragent';
import { BUG } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
import { eventually } from '@pragent/testing/server';
import { useService } from '@pragent/testing/services';
import { held } from './organisation';

describeOnGitea('a required check on a real Gitea, through its own webhooks', () => {
  let repository;
  beforeAll(async () => {
    const settings = { attempts: 1, backoff: '200ms', sweep_every: '2s' };
    repository = await startGuardedRepository(await useService('gitea'), { settings, executable: EXECUTABLE });
  });
  afterAll(() => repository.close());

  it('is pending, then fails, and passes on a dismissal', async () => {
    const { script, letGo } = held();
    const pull = await repository.open(script);
    await pull.reaches('pending');
    expect(await pull.tryToMerge()).toMatch(/not all required status checks/i);
    letGo();
    await pull.reaches('failure');
    // A status job that runs beside the review may write `pending` again, and then the verdict again.
    expect([...new Set(await pull.states())]).toEqual(['pending', 'failure']);
    expect(await pull.tryToMerge()).toMatch(/not all required status checks/i);

    const [summary, ...others] = await pull.comments();
    expect([summary.author, others]).toEqual(['bot', []]);
    expect(summary.body).toContain(BUG.title);
    await pull.comment('maintainer', `${/\/pragent dismiss \w+/.exec(summary.body)[0]} It is meant.`);
    await pull.reaches('success');
    expect(pull.requests).toHaveLength(2);
  });

  it('lets one head merge on an override while the model is stalled, and not the next', async () => {
    const pull = await repository.open(held().script);
    await eventually(() => pull.requests.length === 1);
    await pull.comment('maintainer', '/pragent override The provider hangs');
    await pull.reaches('success');

    await pull.push();
    await eventually(() => pull.requests.length === 2);
    await pull.reaches('pending');
    expect(await pull.tryToMerge()).toMatch(/not all required status checks/i);
    await pull.comment('maintainer', '/pragent override It still hangs');
    await pull.merge();
    expect((await pull.statuses()).at(-1).description).toBe('Overridden by maintainer: It still hangs');
  });

  it('turns green after an outage, with no push', async () => {
    let isDown = true;
    const pull = await repository.open((request) => (isDown ? { status: 503 } : reporting([])(request)));
    await pull.reaches('error');
    isDown = false;
    await pull.reaches('success');
    expect(await pull.comments()).toHaveLength(1);
    await pull.merge();
  });
});
