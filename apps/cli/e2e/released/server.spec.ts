import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { startFakeGitlab } from '@pragent/testing/fake-forges/gitlab/index';
import { WORKSPACE } from '@pragent/testing/pragent';
import { pullRequestOn } from '@pragent/testing/releases/pull-request';
import { buildAt, filesSent, modelOf, releasesIn } from '@pragent/testing/releases/release';
import { movedTo, restoreRedis, serve } from '@pragent/testing/releases/server';
import { serverSurfaceOf } from '@pragent/testing/releases/surface';
import { describeWithService, startRedis } from '@pragent/testing/services';
import { tempDir } from '@pragent/testing/temp-dir';

const build = buildAt(WORKSPACE, tempDir());

describeWithService('redis', 'the server', () =>
  describe.each(releasesIn(WORKSPACE))('with the config and the Redis data of %s', (_, release) => {
    let [model, redis, forge, opened, place, server, before, resumed] = [];

    beforeAll(async () => {
      [model, redis, forge] = await Promise.all([modelOf(release), startRedis(), startFakeGitlab()]);
      opened = pullRequestOn(forge, release, 'third-push');
      // With a block that does not count, whatever is carried comes from Redis.
      opened.restore(release.data('written/server/comments.json'), { signsAgain: false });
      opened.repo.openPull({ sourceBranch: 'another-change' });
      const dump = movedTo(release.data('written/server/redis.json'), Date.now(), opened.host);
      await restoreRedis(redis.url, dump.keys);
      before = dump.answers;

      place = { redis, host: opened.host, token: opened.token, model };
      server = await serve(build, release, place);
      const queued = before.reviews.filter(({ state }) => state === 'queued').sort((a, b) => a.number - b.number);
      resumed = await Promise.all(queued.map(({ id }) => server.ended(id)));
    });
    afterAll(async () => {
      await server?.stop();
      await Promise.all([model.close(), redis.stop(), forge.close()]);
    });

    it('lists and returns the reviews that had ended, with their results', async () => {
      const ended = before.reviews.filter(({ state }) => state !== 'queued');

      expect(ended.map(({ state }) => state)).toEqual(['cancelled', 'error', 'completed', 'completed']);
      expect(await Promise.all(ended.map(({ id }) => server.api(`/v1/reviews/${id}`)))).toMatchObject(ended);
      for (const path of ['/v1/reviews', '/v1/reviews?repo=acme/shop']) {
        expect((await server.api(path)).reviews).toMatchObject(before.reviews.map(({ id }) => ({ id })));
      }
    });

    it('runs the queued reviews, and sends the model only the files that are new', () => {
      const [{ findings, dismissed, files }] = before.reviews.find(({ state }) => state === 'completed').result.skills;
      const carried = [...files.carried, ...files.reviewed].sort();

      expect(resumed.map(({ state }) => state)).toEqual(['completed', 'completed']);
      expect(filesSent(model.requests).sort()).toEqual(['src/refund.js', 'src/shipping.js']);
      expect(resumed[0].result.skills[0]).toMatchObject({ findings, dismissed, files: { carried } });
    });

    it('edits the summary, and posts no thread again', () => {
      const { comments } = release.data('written/server/comments.json');

      expect(opened.pull.comments.map(({ id }) => id)).toEqual(comments.map(({ id }) => id));
      expect(opened.pull.comments[0].body).toContain(opened.pull.head.slice(0, 7));
    });

    it('tells the review of another pull request what was dismissed', () => {
      const { raw } = model.requests.find((request) => filesSent([request]).includes('src/refund.js'));

      expect(raw).toContain(resumed[0].result.skills[0].dismissed[0].reason);
    });

    it('adds to the figures and the spend', async () => {
      const cost = resumed[0].result.cost_usd + resumed[1].result.cost_usd;
      const { states, cost_usd, spend } = before.stats;

      expect(cost).toBeGreaterThan(0);
      expect(await server.api('/v1/stats')).toMatchObject({
        states: { ...states, completed: states.completed + 2 },
        cost_usd: expect.closeTo(cost_usd + cost),
        spend: {
          org_usd: expect.closeTo(spend.org_usd + cost),
          repositories: [{ ...spend.repositories[0], usd: expect.closeTo(spend.repositories[0].usd + cost) }],
        },
      });
    });

    it('has every route and metric', async () => {
      const { routes, metrics } = release.data('written/surface.json');
      const today = await serverSurfaceOf(build, release, place);

      expect(routes.filter((line) => !today.routes.includes(line))).toEqual([]);
      expect(metrics.filter((line) => !today.metrics.includes(line))).toEqual([]);
    });
  }),
);
