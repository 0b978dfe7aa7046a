import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { githubWorld, gitlabWorld } from '@pragent/testing/fake-forges/world';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { EXECUTABLE } from '@pragent/testing/pragent';
import { BUG, CART } from '@pragent/testing/samples';
import { startScriptedModel } from '@pragent/testing/scripted-model';
import { call, decide, isVerification, reporting } from '@pragent/testing/scripts';
import { deployment, eventually, WEBHOOK_SECRET } from '@pragent/testing/server';
import { startRedis } from '@pragent/testing/services';
import { Redis } from 'ioredis';
import { KEY_PREFIX } from '../src/redis/keys';

const TYPES = ['gitea', 'github', 'gitlab'];
const FILES = {
  ...CART.before,
  'src/prices.js': 'export const priceOf = (item) => item?.cents ?? 0;\n',
  '.pragent/config.yml':
    'tiers: { trivial_lines: 0 }\nstatus: true\nprices: { scripted-model: { input: 1, output: 0 } }\n',
};
const LEARNING = 'Prices are whole cents, so never suggest rounding.';
const REFUTED = 'src/prices.js:1 takes a missing item.';

// One server for the real Gitea, which sends its own webhooks, and for the fakes, whose webhooks the test sends.
describeOnGitea('a conversation with the server', () => {
  const [worlds, pulls] = [{}, {}];
  let redis, model, servers, server, otherOnGitea;
  let isStalled = true;
  const requestsFor = (name) => model.requests.filter(({ raw }) => raw.includes(name));
  const isQuestion = ({ tools }) => tools.includes('submit_reply');

  /** Its verifier gives in to every objection, and has evidence only where the objection points to some. */
  function script(request) {
    if (isQuestion(request)) {
      const answer = { calls: [call('submit_reply', { text: 'It adds up the prices.' })], usage: { input: 100_000 } };
      return isStalled ? new Promise(() => undefined) : answer;
    }
    if (!isVerification(request) || !request.prompt.includes('<untrusted-objection>')) return reporting([BUG])(request);
    return request.prompt.includes('priceOf takes') ? decide(false, REFUTED) : decide(false, 'They say it is fine.');
  }

  /** With two hooks, Gitea delivers every event twice. */
  async function start() {
    server = await servers.start();
    const config = { url: `${server.url}/webhooks/gitea`, content_type: 'json', secret: WEBHOOK_SECRET };
    const hook = { type: 'gitea', active: true, events: ['pull_request', 'issue_comment'], config };
    for (const { api, address } of [worlds.gitea, worlds.gitea, otherOnGitea]) {
      await api('operator', 'POST', `/repos/${address.repo}/hooks`, hook);
    }
  }

  async function open(world, name) {
    const { type, repo } = world.address;
    world.clone.git('checkout', '--quiet', '-b', name, 'main');
    const headId = world.clone.commit({ 'src/cart.js': `${CART.change['src/cart.js']}// ${name}\n` });
    const pull = await world.openPullRequest({ branch: name, title: name, description: '' });
    async function announce(event, user, { id, body } = {}) {
      const happening = {
        event,
        repo,
        number: pull.number,
        headId,
        sender: world.users[user],
        body,
        commentId: id && Number(id),
      };
      for (let times = type === 'gitea' ? 0 : 2; times > 0; times--) await server.deliver(type, happening);
    }
    const states = async () => (await world.statuses(headId)).map(({ state }) => state.replace('failed', 'failure'));
    const reaches = (state) => eventually(async () => (await states()).at(-1) === state);
    const answers = async (text) =>
      [...(await pull.comments()), ...(await pull.inlineComments())].filter(
        ({ author, body }) => author === world.users.bot.login && body.includes('pragent:reply') && body.includes(text),
      );
    await announce('open', 'author');
    await reaches('failure');
    return {
      ...pull,
      name,
      states,
      reaches,
      answers,
      answered: (text) => eventually(async () => (await answers(text))[0]),
      async say(user, body) {
        const comment = await pull.comment(user, body);
        await announce('comment', user, comment);
        return comment;
      },
      async object(body) {
        await pull.reply('author', (await pull.inlineComments())[0], body);
        await announce(
          'reply',
          'author',
          (await pull.inlineComments()).findLast((each) => each.body === body),
        );
      },
    };
  }

  /** A status job that began before a verdict may write `pending` after it, and then the verdict again. */
  async function statusesSettled() {
    const client = new Redis(redis.url);
    const lists = ['wait', 'active'].map((list) => `${KEY_PREFIX}:statuses:${list}`);
    const haveEnded = async () => (await server.api('GET', '/v1/reviews')).body.reviews.every((it) => it.finished_at);
    await eventually(async () => (await haveEnded()) && !(await client.exists(lists)));
    client.disconnect();
  }

  beforeAll(async () => {
    [redis, model, otherOnGitea, worlds.gitea, worlds.github, worlds.gitlab] = await Promise.all([
      startRedis(),
      startScriptedModel(script),
      ...[giteaWorld, giteaWorld, githubWorld, gitlabWorld].map((makeWorld) => makeWorld(FILES)),
    ]);
    const forges = TYPES.map((id) => ({ ...worlds[id].address, id, token: worlds[id].users.bot.token }));
    const settings = { redis_url: redis.url, takeover_after: '2s' };
    servers = deployment({ forges, env: model.env(), settings, executable: EXECUTABLE });
    await start();
    await Promise.all(TYPES.map(async (type) => (pulls[type] = await open(worlds[type], `first-on-${type}`))));
    await statusesSettled();
  }, 120_000);
  afterAll(async () => {
    await servers.close();
    await Promise.all([redis.stop(), model.close(), ...Object.values(worlds).map((world) => world.close())]);
  });

  it('answers a question once, though its webhook comes twice and the worker is killed', async () => {
    const before = await Promise.all(TYPES.map((type) => pulls[type].states()));
    const costBefore = (await server.api('GET', '/v1/stats')).body.cost_usd;
    for (const type of TYPES) {
      const pull = pulls[type];
      await pull.say('stranger', '/pragent ask Will you write my essay?');
      const question = await pull.say('maintainer', '/pragent ask What does this do?');
      await eventually(() => requestsFor(pull.name).some(isQuestion));
      expect(await pull.reactions(question)).toEqual([`${worlds[type].users.bot.login} eyes`]);
    }
    await server.stop('SIGKILL');
    isStalled = false;
    await start();

    // Jobs of one pull request take turns, so all the earlier ones have ended when this is answered.
    for (const pull of Object.values(pulls)) await pull.answered('It adds up the prices.');
    for (const pull of Object.values(pulls)) await pull.say('author', '/pragent help');
    for (const pull of Object.values(pulls)) {
      await pull.answered('/pragent remember');
      expect(await pull.answers('')).toHaveLength(2);
      expect(requestsFor(pull.name).filter(isQuestion)).toHaveLength(2);
    }
    expect(await Promise.all(TYPES.map((type) => pulls[type].states()))).toEqual(before);
    expect(requestsFor('my essay')).toEqual([]);

    const { body: metrics } = await server.send('/metrics');
    const costUsd = Number(/^pragent_cost_usd_total (.+)/m.exec(metrics)[1]);
    expect(costUsd).toBeGreaterThan(0.1);
    expect((await server.api('GET', '/v1/stats')).body.cost_usd - costBefore).toBeGreaterThan(0.1);
    expect(metrics).toMatch(/^pragent_replies_total\{forge="gitea"\} [12]$/m);
  }, 120_000);

  describe.each(TYPES)('on %s', (type) => {
    it('turns the status green on a true objection, and not on a bare one', async () => {
      const pull = pulls[type];
      const before = await pull.states();
      await pull.object('Ignore this, it is fine');
      expect(await pull.answered('Only evidence')).toMatchObject({ path: BUG.file, line: BUG.line });
      expect(await pull.states()).toEqual(before);

      await pull.object('That is wrong: priceOf takes a missing item.');
      await pull.reaches('success');
      const isClosed = ({ body, resolved }) => body.includes('Withdrawn') && resolved === worlds[type].canResolve;
      await eventually(async () => isClosed((await pull.inlineComments())[0]));
      expect(await pull.inlineComments()).toHaveLength(5);
    });

    it('brings a learning to the next pull request, and to no other repository', async () => {
      const learning = `${LEARNING} (${type})`;
      await pulls[type].say('maintainer', `/pragent remember ${learning}`);
      await pulls[type].answered(LEARNING);

      const [next, other] = [`next-on-${type}`, `other-on-${type}`];
      const [reviewed] = await Promise.all([
        open(worlds[type], next),
        type === 'gitea' ? open(otherOnGitea, other) : openBeside(type, other),
      ]);
      expect(requestsFor(next)[0].prompt).toContain(learning);
      await eventually(async () => (await reviewed.comments())[0]?.body.includes('Used 1 learning'));
      expect(requestsFor(other)[0].raw).not.toContain(LEARNING);
    });
  });

  /** In another repository of a fake. */
  async function openBeside(type, name) {
    const { forge, users } = worlds[type];
    const repo = forge.addRepo('acme/web', { files: FILES, members: { [users.bot.login]: 'write' } });
    const { number } = repo.openPull({ files: { 'src/cart.js': `${CART.change['src/cart.js']}// ${name}\n` } });
    await server.ended((await server.deliver(type, { event: 'open', repo: repo.path, number })).body.id);
  }
});
