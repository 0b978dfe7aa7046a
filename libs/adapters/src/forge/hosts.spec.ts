import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { startFakeGithub } from '@pragent/testing/fake-forges/github';
import { startFakeGitlab } from '@pragent/testing/fake-forges/gitlab';
import { connectForge, connectHost } from '.';

const signal = new AbortController().signal;
const files = { 'a.js': 'new\n' };

const fakes = {};
beforeAll(async () => {
  fakes.github = await startFakeGithub({ maxPageSize: 1 });
  fakes.gitlab = await startFakeGitlab({ maxPageSize: 1 });
});
afterEach(() => Object.values(fakes).forEach((fake) => fake.verify()));
afterAll(() => Promise.all(Object.values(fakes).map((fake) => fake.close())));

const addressOf = ({ type, webUrl, apiUrl }) => ({ type, webUrl, apiUrl, retryDelayMs: 1 });
const hostOn = (fake, credentials) => connectHost({ ...addressOf(fake), credentials, webhookSecret: 'secret' });
const withToken = (fake) => ({ login: 'bot', credentials: { token: fake.addToken('bot') } });

it.each([
  ['github', 'a token', withToken],
  ['github', 'an app', (fake) => fake.addApp('lister')],
  ['gitlab', 'a token', withToken],
])('on %s, %s knows itself, its repositories and their open pull requests', async (type, _, signUp) => {
  const fake = fakes[type];
  const { login, credentials } = signUp(fake);
  const add = (path, member = login) => fake.addRepo(path, { members: { [member]: 'write' } });
  const [shop] = ['acme/shop', 'acme/blog', 'other/wiki'].map((path) => add(path));
  add('acme/old').isArchived = true;
  add('acme/private', 'author');
  const pulls = [shop.openPull({ files }), shop.openPull({ files, draft: true })];
  shop.openPull({ files, state: 'closed' });
  const host = await hostOn(fake, credentials);

  expect(await host.identity(signal)).toEqual({ id: String(fake.user(login).id), login });
  fake.requests.length = 0;
  await host.identity(signal);
  expect(fake.requests).toEqual([]);
  expect((await host.listRepositories(signal)).toSorted()).toEqual(['acme/blog', 'acme/shop', 'other/wiki']);
  expect(await host.listOpenPullRequests('acme/shop', signal)).toEqual(
    pulls.map(({ number, head, draft, createdAt, updatedAt }) => ({
      number,
      headId: head,
      draft,
      createdAt: Date.parse(createdAt),
      updatedAt: Date.parse(updatedAt),
    })),
  );
  await expect(host.listOpenPullRequests('acme/private', signal)).rejects.toMatchObject({ kind: 'not_found' });
});

describe('a GitHub App', () => {
  let app;
  beforeAll(() => {
    app = fakes.github.addApp('reviewer');
    for (const path of ['paused/shop', 'team/one', 'team/two']) {
      fakes.github.addRepo(path, { members: { [app.login]: 'write' } }).openPull({ files });
    }
    app.suspendedBy.push('paused');
  });

  it('gets a token that reaches one repository', async () => {
    const token = await (await hostOn(fakes.github, app.credentials)).tokenFor('team/one', signal);
    const pullIn = async (repo) =>
      (await connectForge({ ...addressOf(fakes.github), repo, token, signal })).pullRequest(1).readPullRequest();
    expect(await pullIn('team/one')).toMatchObject({ state: 'open' });
    await expect(pullIn('team/two')).rejects.toMatchObject({ kind: 'not_found' });
  });

  it('keeps a token only while it has half an hour left', async () => {
    const host = await hostOn(fakes.github, app.credentials);
    app.tokenMinutes = 29;
    const ageing = await host.tokenFor('team/one', signal);
    app.tokenMinutes = 60;
    const renewed = await host.tokenFor('team/one', signal);
    expect(renewed).not.toBe(ageing);
    expect(await host.tokenFor('Team/One', signal)).toBe(renewed);
    expect(await host.tokenFor('team/two', signal)).not.toBe(renewed);
  });

  it('passes over a suspended installation', async () => {
    const host = await hostOn(fakes.github, app.credentials);
    expect(await host.listRepositories(signal)).toEqual(['team/one', 'team/two']);
    expect(await host.identity(signal)).toMatchObject({ login: 'reviewer[bot]' });
  });

  it('says what is wrong with its set-up', async () => {
    const { github, gitlab } = fakes;
    const unused = github.addApp('unused').credentials;
    await expect(hostOn(github, { ...unused, privateKey: 'key.pem' })).rejects.toThrow(/not an RSA key/);
    await expect(hostOn(gitlab, unused)).rejects.toThrow(/Only GitHub has apps/);
    const host = await hostOn(github, unused);
    await expect(host.identity(signal)).rejects.toThrow(/installed nowhere/);
    await expect(host.tokenFor('team/one', signal)).rejects.toThrow(/not installed on team\/one/);
    const mismatched = await hostOn(github, { ...unused, appId: app.credentials.appId });
    await expect(mismatched.tokenFor('team/one', signal)).rejects.toThrow(/does not accept the key/);
  });
});
