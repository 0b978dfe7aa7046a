import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { runGit } from '@pragent/testing/forge-world';
import { takeJobToken, WORKFLOW } from '@pragent/testing/gitea-actions';
import { relayTo } from '@pragent/testing/gitea-relay';
import { worldOn } from '@pragent/testing/gitea-world';
import { describeWithPrograms, startGitea } from '@pragent/testing/services';
import { giteaRepository } from './repository';

const bodies = (comments) => comments.map(({ body }) => body);

describeWithPrograms(['gitea'], 'the Gitea adapter', () => {
  let gitea, world, head, pull;
  beforeAll(async () => {
    gitea = await startGitea({ hasActions: true });
    world = await worldOn(gitea.facts, { ...WORKFLOW, 'cart.js': 'old\n' });
    world.clone.git('checkout', '--quiet', '-b', 'feature');
    head = world.clone.commit({ 'cart.js': '1\n2\n' });
    pull = await world.openPullRequest({ branch: 'feature', title: 'Change', description: '' });
  });
  afterAll(() => gitea.stop());

  const connect = (more) => giteaRepository({ ...world.connection('bot'), ...more }).pullRequest(pull.number);
  const relayed = async (answer, more) => connect({ ...(await relayTo(world.connection('bot'), answer)), ...more });

  it('does everything with the token of an Actions job, even where /user refuses it', async () => {
    const token = await takeJobToken(world);
    const job = connect({ token });
    const draft = { body: 'job thread', path: 'cart.js', basePath: 'cart.js', start: { head: 2 }, end: { head: 2 } };
    const comment = await job.createComment('from a job');
    await job.editComment(comment, 'from a job, edited');
    await job.ensureStatus(head, { name: 'job', state: 'failure', description: 'Blocked', url: pull.url });
    expect(await job.createThreads(await job.readPullRequest(), [draft])).toEqual([]);

    expect(await world.statuses(head)).toContainEqual(expect.objectContaining({ name: 'job', state: 'failure' }));
    expect(await job.canWrite(world.users.maintainer)).toBe(true);
    expect(await job.canWrite(world.users.stranger)).toBe(false);
    const header = `http.extraHeader=Authorization: ${job.remote.authorization}`;
    expect(await runGit(world.clone.dir, '-c', header, 'ls-remote', job.remote.url, job.remote.headRef)).toContain(
      head,
    );

    for (const each of [job, await relayed((_, path) => path === '/user' && 401, { token })]) {
      expect(bodies((await each.listComments()).filter(({ isOwn }) => isOwn))).toEqual([
        'from a job, edited',
        'job thread',
      ]);
      expect(bodies(await each.listThreads())).toEqual(['job thread']);
    }
  });
});
