import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll, expect, it } from '@jest/globals';
import { eventually } from '@pragent/testing/eventually';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { gitea } from '.';

const signal = new AbortController().signal;

describeOnGitea('the host on a real Gitea', () => {
  const server = createServer();
  afterAll(() => server.close().closeAllConnections());

  it('lists what is open, and understands the webhooks of a pull request from start to end', async () => {
    const { address, users, api, clone, openPullRequest } = await giteaWorld();
    const { repo } = address;
    const host = await gitea.connectHost({ ...address, webhookSecret: 'secret', retryDelayMs: 5 }, users.bot.token);
    const readings = [];
    server.on('request', async (request, response) => {
      const body = await buffer(request);
      readings.push(host.readWebhook({ headers: request.headers, body }));
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const config = { url: `http://127.0.0.1:${server.address().port}/`, content_type: 'json', secret: 'secret' };
    await api('operator', 'POST', `/repos/${repo}/hooks`, {
      type: 'gitea',
      active: true,
      events: ['pull_request'],
      config,
    });

    /** Gitea delivers from a queue, in any order. */
    async function expectDelivered(...expected) {
      await eventually(() => readings.length >= expected.length);
      const brief = readings.map(({ trigger, reason, kind }) => trigger ?? reason ?? kind);
      expect(brief.toSorted()).toEqual(expected.toSorted());
      return readings.splice(0);
    }

    clone.git('checkout', '-b', 'other');
    await clone.push('other');
    clone.git('checkout', '-b', 'change');
    const headId = clone.commit({ 'a.js': 'one\n' });
    const pull = await openPullRequest({ branch: 'change', title: 'Add', description: '', draft: true });
    const { number } = pull;
    const sender = { id: users.author.id, login: 'author' };
    expect(await expectDelivered('open')).toEqual([
      { kind: 'review', trigger: 'open', repo, number, sender, headId, draft: true },
    ]);

    expect(await host.identity(signal)).toEqual({ id: users.bot.id, login: 'bot' });
    expect(await host.listRepositories(signal)).toContain(repo);
    expect(await host.listOpenPullRequests(repo, signal)).toEqual([
      { number, headId, draft: true, createdAt: expect.any(Number), updatedAt: expect.any(Number) },
    ]);

    const edit = (changes) => api('author', 'PATCH', `/repos/${repo}/pulls/${number}`, changes);
    await edit({ title: 'Add' });
    await edit({ title: 'Add a file' });
    await edit({ base: 'other' });
    await expectDelivered('ready', 'only the title or the description was edited', 'retarget');

    await pull.addLabel('author', 'pragent:full');
    await api('author', 'DELETE', `/repos/${repo}/issues/${number}/labels`);
    await expectDelivered('label', 'label');

    const { id } = await pull.comment('author', '/pragent review');
    await api('author', 'PATCH', `/repos/${repo}/issues/comments/${id}`, { body: '/pragent review full' });
    await api('author', 'DELETE', `/repos/${repo}/issues/comments/${id}`);
    await pull.commentOnLine('maintainer', { path: 'a.js', line: 1 }, 'Why?');
    await pull.reply('author', (await pull.inlineComments())[0], '/pragent review');
    await expectDelivered('command', 'command', 'command', 'comment', 'command');

    const pushed = clone.commit({ 'a.js': 'two\n' });
    await clone.push('change');
    expect(await expectDelivered('push')).toMatchObject([{ headId: pushed, draft: false }]);

    await edit({ state: 'closed' });
    expect(await host.listOpenPullRequests(repo, signal)).toEqual([]);
    await edit({ state: 'open' });
    await expectDelivered('close', 'reopen');
  }, 120_000);
});
