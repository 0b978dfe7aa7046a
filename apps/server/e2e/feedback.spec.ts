import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { eventually } from '@pragent/testing/server';
import { describeWithService, startRedis } from '@pragent/testing/services';
import { handle, startOrganisation } from './organisation';

describeWithService('redis', 'feedback on the server', () => {
  let redis, org;
  beforeAll(async () => {
    redis = await startRedis();
    org = await startOrganisation({ redis_url: redis.url });
  });
  afterAll(async () => {
    await org.close();
    await redis.stop();
  });

  const outcomesOf = (org, { pull }) =>
    readFileSync(join(org.dir, 'data/runs/runs.jsonl'), 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ type, repo }) => type === 'finding_outcome' && repo === pull.repo.path);

  async function rated(org, server) {
    const opened = org.openPull();
    const review = await handle(server, opened.event('open'));
    org.forge.react(opened.pull.threads[0].comments[0], 'author', '-1');
    return { opened, review };
  }

  it('collects from its own storage when a pull request closes, through an outage and without a model', async () => {
    const server = await org.start();
    const { opened, review } = await rated(org, server);
    const paid = opened.requests.length;
    org.forge.edit(opened.pull.comments[0], 'author', 'The summary is gone.');
    opened.pull.state = 'closed';
    const outage = { reply: { status: 503, json: {} } };
    // A status job asks for the same, so a count of failures could be used up by that.
    const hasFailed = () => server.lines.some((line) => line.includes('Job failed'));
    org.forge.faultFor = (line) => (line.endsWith(`${opened.name}/pulls/1`) && !hasFailed() ? outage : undefined);

    expect(await server.deliver('main', opened.event('close'))).toMatchObject({ status: 202 });
    await eventually(() => outcomesOf(org, opened).length > 0);
    expect(outcomesOf(org, opened)).toMatchObject([{ run_id: review.id, outcome: 'thumbs_down', by: 'author' }]);
    expect(server.lines.join('\n')).toMatch(/503.*Job failed/);
    expect(opened.requests).toHaveLength(paid);

    // A delivery is dropped while the first collection is still ending.
    await eventually(async () => {
      await server.deliver('main', opened.event('close'));
      return outcomesOf(org, opened).length > 1;
    });
    expect(new Set(outcomesOf(org, opened).map(({ outcome_id }) => outcome_id)).size).toBe(1);
    await server.stop();
  });

  it('collects after a merge whose webhook was lost', async () => {
    const swept = await startOrganisation({ redis_url: `${redis.url}/1`, sweep_every: '500ms' });
    try {
      const { opened } = await rated(swept, await swept.start());
      opened.pull.merge();

      await eventually(() => outcomesOf(swept, opened).length > 0);
      expect(outcomesOf(swept, opened)[0]).toMatchObject({ outcome: 'thumbs_down' });
    } finally {
      await swept.close();
    }
  });
});
