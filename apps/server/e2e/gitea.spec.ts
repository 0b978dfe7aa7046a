import { expect, it } from '@jest/globals';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { EXECUTABLE, modelThat } from '@pragent/testing/pragent';
import { BUG, CART } from '@pragent/testing/samples';
import { reporting } from '@pragent/testing/scripts';
import { deployment, eventually, WEBHOOK_SECRET } from '@pragent/testing/server';
import { startRedis } from '@pragent/testing/services';

describeOnGitea('the server on a real Gitea', () => {
  it("reviews a pull request, and takes a dismissal, through Gitea's own webhooks", async () => {
    const [redis, world, model] = await Promise.all([
      startRedis(),
      giteaWorld({ ...CART.before, '.pragent/config.yml': 'tiers: { trivial_lines: 0 }\n' }),
      modelThat(reporting([BUG])),
    ]);
    const forges = [{ id: 'main', type: 'gitea', webUrl: world.address.webUrl, token: world.users.bot.token }];
    const servers = deployment({
      forges,
      env: model.env(),
      settings: { redis_url: redis.url },
      executable: EXECUTABLE,
    });
    try {
      const server = await servers.start();
      await world.api('operator', 'POST', `/repos/${world.address.repo}/hooks`, {
        type: 'gitea',
        active: true,
        events: ['pull_request', 'issue_comment'],
        config: { url: `${server.url}/webhooks/main`, content_type: 'json', secret: WEBHOOK_SECRET },
      });
      world.clone.git('checkout', '--quiet', '-b', 'feature');
      const head = world.clone.commit(CART.change);
      const pull = await world.openPullRequest({ branch: 'feature', title: 'Sum the cart', description: '' });
      const hasStatus = (wanted) => async () => (await world.statuses(head)).some(({ state }) => state === wanted);

      await eventually(hasStatus('failure'));
      const [summary, ...others] = await pull.comments();
      expect([summary.author, others]).toEqual(['bot', []]);
      expect(summary.body).toContain(BUG.title);

      await pull.comment('maintainer', `${/\/pragent dismiss \w+/.exec(summary.body)[0]} It is meant.`);
      await eventually(hasStatus('success'));
      expect(model.requests).toHaveLength(2);
    } finally {
      await servers.close();
      await Promise.all([redis.stop(), world.close()]);
    }
  });
});
