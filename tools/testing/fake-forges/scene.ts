import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { connectionTo } from '../forge-world';

const LINES = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`).join('');

/** Replaces lines 5 and 30, which makes two hunks. */
export const CHANGE = { 'a.js': LINES.replace('line 5\n', 'five\n').replace('line 30\n', 'thirty\n') };

export const draftAt = (body, end, start = end) => ({ body, path: 'a.js', basePath: 'a.js', start, end });

export const aStatus = (more = {}) => ({
  name: 'pragent',
  state: 'success',
  description: 'Fine',
  url: 'https://ci.example.com/1',
  ...more,
});

/** For the specs of one forge's own ways: one fake for the file, and from each call a new repository with a change. */
export function scenesOn(startFake, connect, { owner, bot }) {
  let fake;
  let repos = 0;
  beforeAll(async () => {
    fake = await startFake();
  });
  afterEach(() => fake.verify());
  afterAll(() => fake.close());

  return ({ token: traits, login = bot, isPublic, pageSize = 100, ...facts } = {}) => {
    const members = { [login]: 'write', author: 'write', reader: 'read' };
    const repo = fake.addRepo(`${owner}/shop-${++repos}`, { files: { 'a.js': LINES }, members, isPublic });
    const pull = repo.openPull({ files: CHANGE, ...facts });
    const address = { type: fake.type, webUrl: fake.webUrl, apiUrl: fake.apiUrl, repo: repo.path };
    const repository = connect(connectionTo(address, isPublic ? undefined : fake.addToken(login, traits)));
    const forge = repository.pullRequest(pull.number);
    fake.maxPageSize = pageSize;
    fake.requests.length = 0;
    return {
      fake,
      repo,
      pull,
      repository,
      forge,
      post: async (...drafts) => forge.createThreads(await forge.readPullRequest(), drafts),
      person: (name) => ({ id: String(fake.user(name).id), login: name }),
      granted: async () =>
        Object.fromEntries((await repository.checkAccess()).checks.map(({ right, granted }) => [right, granted])),
    };
  };
}
