import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { tempDir } from '@pragent/testing/temp-dir';
import fc from 'fast-check';
import { detectCi, forgeToken, locatePullRequest, locateRepository, whyNoToken } from './index';

const HOST = 'https://git.example.com';
const at = (type, webUrl, api, repo = 'acme/shop') => ({
  type,
  webUrl,
  apiUrl: api[0] === '/' ? webUrl + api : api,
  repo,
});
const GITHUB = at('github', 'https://github.com', 'https://api.github.com');
const ENTERPRISE = at('github', HOST, '/api/v3');
const GITEA = at('gitea', HOST, '/api/v1');
const GITLAB = at('gitlab', HOST, '/api/v4');
const usage = (words) => ({ name: 'ReviewError', code: 'usage', message: expect.stringMatching(words) });

function event(payload) {
  const path = join(tempDir(), 'event.json');
  writeFileSync(path, typeof payload === 'string' ? payload : JSON.stringify(payload));
  return { GITHUB_EVENT_PATH: path };
}

const actions = { GITHUB_ACTIONS: 'true', GITHUB_REPOSITORY: 'acme/shop', ...event({ pull_request: { number: 7 } }) };
const github = { ...actions, GITHUB_SERVER_URL: 'https://github.com', GITHUB_API_URL: 'https://api.github.com' };
const gitea = { ...actions, GITEA_ACTIONS: 'true', GITHUB_SERVER_URL: `${HOST}/`, GITHUB_API_URL: `${HOST}/api/v1` };
const forgejo = { ...gitea, FORGEJO_ACTIONS: 'true' };
const gitlab = {
  GITLAB_CI: 'true',
  CI_SERVER_URL: HOST,
  CI_PROJECT_PATH: 'fork/shop',
  CI_MERGE_REQUEST_PROJECT_PATH: 'acme/shop',
  CI_MERGE_REQUEST_IID: '7',
};
const drone = { DRONE: 'true', DRONE_REPO: 'acme/shop', DRONE_REPO_LINK: `${HOST}/acme/shop`, DRONE_PULL_REQUEST: '7' };
const woodpecker = {
  ...drone,
  CI: 'woodpecker',
  CI_FORGE_TYPE: 'forgejo',
  CI_FORGE_URL: HOST,
  CI_REPO: 'acme/shop',
  CI_COMMIT_PULL_REQUEST: '7',
};
const jenkins = { JENKINS_URL: 'https://ci.example.com/' };
const multibranch = { ...jenkins, CHANGE_ID: '7', CHANGE_URL: `${HOST}/acme/shop/pull/7` };

describe('a pull request from its URL', () => {
  it.each([
    ['https://github.com/acme/shop/pull/7', GITHUB],
    [' http://bot:secret@WWW.GitHub.com/acme/shop/pull/7/files?w=1#r1\n', GITHUB],
    ['https://github.com/acme/shop/pull/7.diff', GITHUB],
    ['https://github.com/pull/1/pull/7', { ...GITHUB, repo: 'pull/1' }],
    ['https://acme.ghe.com/acme/shop/pull/7', at('github', 'https://acme.ghe.com', 'https://api.acme.ghe.com')],
    [`${HOST}/acme/shop/pull/7#issuecomment-1`, ENTERPRISE],
    [`${HOST}/acme/shop/pulls/7/`, GITEA],
    ['http://example.com:3000/a/b/acme/shop/pulls/7/files', at('gitea', 'http://example.com:3000/a/b', '/api/v1')],
    [`${HOST}/acme/shop/merge_requests/7`, GITLAB],
    [`${HOST}/acme/team/pull/1/-/merge_requests/7/diffs#note_1`, { ...GITLAB, repo: 'acme/team/pull/1' }],
  ])('%j', async (url, address) => {
    expect(await locatePullRequest({ url, env: {} })).toEqual({ ...address, number: 7 });
  });

  it.each(['CI_SERVER_URL', 'PRAGENT_FORGE_URL', 'PERGENT_FORGE_URL'])(
    "takes GitLab's sub-path from %s",
    async (name) => {
      const locate = (path) =>
        locatePullRequest({ url: `${HOST}/${path}/-/merge_requests/7`, env: { [name]: `${HOST}/lab/` } });

      expect(await locate('lab/acme/team/shop')).toMatchObject(
        at('gitlab', `${HOST}/lab`, '/api/v4', 'acme/team/shop'),
      );
      expect(await locate('labs/shop')).toMatchObject({ webUrl: HOST, repo: 'labs/shop' });
    },
  );

  it("lets --platform, then the job's own forge, overrule the URL's shape", async () => {
    const url = `${HOST}/acme/shop/pull/7`;
    const env = { ...gitea, GITHUB_API_URL: 'http://gitea:3000/api/v1' };

    expect(await locatePullRequest({ url, platform: 'gitea', env: {} })).toMatchObject(GITEA);
    expect(await locatePullRequest({ url, env })).toMatchObject({ ...GITEA, apiUrl: env.GITHUB_API_URL });
    expect(await locatePullRequest({ url, platform: 'github', env })).toMatchObject(ENTERPRISE);
    expect(await locatePullRequest({ url: `${GITHUB.webUrl}/acme/shop/pull/7`, env })).toMatchObject(GITHUB);
  });

  it.each([
    '',
    '7',
    'github.com/acme/shop/pull/7',
    'ftp://github.com/acme/shop/pull/7',
    'https://bot:secret@github.com/acme/shop/issues/7',
    ...['shop/pull/7', 'acme/shop/pull/0', 'acme/shop/pull/7x', `acme/shop/pull/${'9'.repeat(20)}`].map(
      (path) => `${HOST}/${path}`,
    ),
    `${HOST}/acme/..%2f..%2fuser/pull/7`,
  ])('refuses %j without repeating it', async (url) => {
    await expect(locatePullRequest({ url, env: github })).rejects.toMatchObject(
      usage(/^--pr is not the address of a pull request; write it as https:\/\/HOST[^@]*$/),
    );
  });

  it('gives an address on the same host, or a usage error, for any path', async () => {
    const part = fc.constantFrom('a', '7', '-', '..', '%2e', '', 'pull', 'pulls', 'merge_requests', '@evil', '\\', '?');
    const property = fc.asyncProperty(fc.array(part, { maxLength: 5 }), async (parts) => {
      const outcome = await locatePullRequest({ url: `${HOST}/${parts.join('/')}/pulls/7`, env: {} }).catch(
        (error) => error,
      );
      if (outcome instanceof Error) expect(outcome).toMatchObject({ code: 'usage' });
      else expect(new URL(outcome.apiUrl).origin).toBe(HOST);
    });
    await fc.assert(property, { seed: 7, numRuns: 500 });
  });
});

describe('a pull request from CI', () => {
  it.each([
    ['GitHub Actions', github, GITHUB],
    ['GitHub Actions', { ...github, ...event({ issue: { number: 7, pull_request: { url: '' } } }) }, GITHUB],
    ['GitHub Actions', { ...actions, GITHUB_SERVER_URL: HOST }, ENTERPRISE],
    ['Gitea Actions', gitea, GITEA],
    ['Forgejo Actions', forgejo, GITEA],
    ['GitLab CI', gitlab, GITLAB],
    [
      'GitLab CI',
      { ...gitlab, CI_API_V4_URL: 'https://api.example.com/v4' },
      at('gitlab', HOST, 'https://api.example.com/v4'),
    ],
    ['Woodpecker', woodpecker, GITEA],
    ['Woodpecker', { ...woodpecker, CI_FORGE_TYPE: 'github', CI_FORGE_URL: 'https://github.com' }, GITHUB],
    ['Drone', { ...drone, DRONE_REPO_LINK: '', DRONE_GIT_HTTP_URL: 'https://github.com/acme/shop.git' }, GITHUB],
    ['Drone', { ...drone, DRONE_COMMIT_REF: 'refs/merge-requests/7/head' }, GITLAB],
    ['Jenkins', multibranch, ENTERPRISE],
    ['Jenkins', { ...jenkins, gitlabMergeRequestIid: '7', gitlabTargetRepoHttpUrl: `${HOST}/acme/shop.git` }, GITLAB],
  ])('%s, case %#', async (name, env, address) => {
    expect(detectCi(env)).toEqual({ name });
    expect(await locatePullRequest({ env })).toEqual({ ...address, number: 7 });
    expect(locateRepository({ env, remoteUrl: 'git@gitlab.com:other/project.git' })).toEqual(address);
  });

  it('is not found on a laptop', async () => {
    const env = { CI: 'true', GITHUB_ACTIONS: 'false', DRONE: '', JENKINS_URL: ' ' };

    expect(detectCi(env)).toBeUndefined();
    await expect(locatePullRequest({ env })).rejects.toMatchObject(usage(/^no CI system.*--pr URL/));
  });

  it.each([
    { ...github, ...event({ ref: 'refs/heads/main' }) },
    { ...github, ...event({ issue: { number: 7 } }) },
    { ...gitea, ...event({ issue: { number: 7, pull_request: null } }) },
    { ...gitlab, CI_MERGE_REQUEST_IID: undefined },
    { ...woodpecker, CI_COMMIT_PULL_REQUEST: '' },
    { ...drone, DRONE_PULL_REQUEST: '0' },
    jenkins,
  ])('says when the job is not for one, case %#', async (env) => {
    await expect(locatePullRequest({ env })).rejects.toMatchObject(
      usage(/is not for a pull request.*--base.*--local$/),
    );
  });

  it.each([
    [{ ...github, GITHUB_EVENT_PATH: join(tempDir(), 'none') }, /GITHUB_EVENT_PATH names \(ENOENT\)/],
    [{ ...github, ...event('{') }, /not JSON/],
    [{ ...github, GITHUB_SERVER_URL: '' }, /GITHUB_SERVER_URL/],
    [{ ...github, GITHUB_REPOSITORY: 'acme/..' }, /GITHUB_REPOSITORY/],
    [{ ...multibranch, CHANGE_URL: `${HOST}/acme/shop/pull-requests/7` }, /no GitHub, GitLab or Gitea.*CHANGE_URL/],
    [{ ...multibranch, PRAGENT_FORGE_URL: 'ssh://git' }, /^PRAGENT_FORGE_URL is not a web address/],
    [drone, /pass --platform/],
  ])('names what is wrong, case %#', async (env, words) => {
    await expect(locatePullRequest({ env })).rejects.toMatchObject(usage(words));
  });

  it('takes the type from --platform', async () => {
    for (const env of [drone, multibranch, gitlab]) {
      expect(await locatePullRequest({ env, platform: 'gitea' })).toEqual({ ...GITEA, number: 7 });
    }
  });
});

describe('a repository from its remote', () => {
  it.each([
    ['https://bot:secret@github.com/acme/shop.git\n', {}, GITHUB],
    ['git@github.com:acme/shop.git', {}, GITHUB],
    ['ssh://git@ssh.github.com:443/acme/shop', {}, GITHUB],
    ['git@gitlab.com:acme/team/shop.git', {}, at('gitlab', 'https://gitlab.com', '/api/v4', 'acme/team/shop')],
    ['git@git.example.com:acme/shop.git', { env: { GH_HOST: 'git.example.com' } }, ENTERPRISE],
    [`${HOST}/acme/shop.git`, { platform: 'gitea' }, GITEA],
    [
      'ssh://git@example.com:2222/acme/shop.git',
      { platform: 'gitlab', env: { PRAGENT_FORGE_URL: 'http://example.com:8080/lab' } },
      at('gitlab', 'http://example.com:8080/lab', '/api/v4'),
    ],
    [`${HOST}/acme/shop.git`, {}, undefined],
    ...[undefined, '../shop', 'file:///acme/shop.git', 'https://github.com', 'git@github.com:shop'].map((url) => [
      url,
      { platform: 'github' },
      undefined,
    ]),
  ])('%j', (remoteUrl, clues, address) => {
    expect(locateRepository({ env: {}, remoteUrl, ...clues })).toEqual(address);
  });
});

describe('the token', () => {
  const TOKENS = { GITHUB_TOKEN: 'hub', GITLAB_TOKEN: 'lab', GITEA_TOKEN: 'tea' };
  const elsewhere = (type, webUrl = 'https://other.example.com') => ({ type, webUrl });

  it.each([
    ['for github.com', GITHUB, {}, 'hub'],
    ['for a GitLab of your choice', GITLAB, {}, 'lab'],
    ['for a Gitea of your choice', GITEA, {}, 'tea'],
    ['for the host in GH_HOST', ENTERPRISE, { GH_HOST: 'git.example.com' }, 'hub'],
    ['for the host in GITHUB_SERVER_URL', ENTERPRISE, { GITHUB_SERVER_URL: HOST }, 'hub'],
    ['for the host in PRAGENT_FORGE_URL', ENTERPRISE, { PRAGENT_FORGE_URL: HOST }, 'hub'],
    ["for the job's forge", ENTERPRISE, multibranch, 'hub'],
    ['of the bot, before that of a Gitea job', GITEA, gitea, 'tea'],
    ['of a Gitea job', GITEA, { ...gitea, GITEA_TOKEN: '' }, 'hub'],
    ['of a Forgejo job', GITEA, { ...forgejo, GITEA_TOKEN: '', FORGEJO_TOKEN: 'job' }, 'job'],
    ['for github.com in a GitLab job', GITHUB, gitlab, 'hub'],
    ['for a named forge of another type than the job', GITLAB, { ...github, PRAGENT_FORGE_URL: HOST }, 'lab'],
  ])('is sent: %s', (_, address, env, value) => {
    expect(forgeToken(address, { ...TOKENS, ...env })).toMatchObject({ value });
  });

  it.each([
    ['an unnamed GitHub host', ENTERPRISE, {}, /set PRAGENT_FORGE_URL=https:\/\/git.example.com$/],
    ["another customer's GitHub", elsewhere('github', 'https://other.ghe.com'), {}, /not sent/],
    ['a look-alike host', elsewhere('github', 'https://github.com.example.com'), {}, /not sent/],
    ['the named host without TLS', elsewhere('github', 'http://git.example.com'), { GH_HOST: HOST }, /not sent/],
    [
      'another GitLab than the named one',
      elsewhere('gitlab', 'https://gitlab.com'),
      { PRAGENT_FORGE_URL: HOST },
      /not sent/,
    ],
    ["Gitea, with GitHub's token", GITEA, { GITEA_TOKEN: '' }, /^GITEA_TOKEN is not set/],
    ['github.com from an Enterprise job', GITHUB, { ...github, GITHUB_SERVER_URL: HOST }, /own forge/],
    ['github.com from a Gitea job', GITHUB, gitea, /own forge/],
    ['another Gitea from a Forgejo job', elsewhere('gitea'), forgejo, /own forge/],
    ['another port from a GitLab job', elsewhere('gitlab', `${HOST}:8443`), gitlab, /own forge/],
    ['any other forge from a job on an unknown one', GITHUB, drone, /own forge/],
    ['an unnamed GitLab from a GitHub job', GITLAB, github, /not sent/],
  ])('is kept from %s', (_, address, env, words) => {
    expect(forgeToken(address, { ...TOKENS, ...env })).toBeUndefined();
    expect(whyNoToken(address, { ...TOKENS, ...env })).toMatch(words);
  });

  it("follows --platform to a GitHub host, but never out of a job's forge", () => {
    expect(forgeToken(ENTERPRISE, TOKENS, 'github')).toEqual({ name: 'GITHUB_TOKEN', value: 'hub' });
    expect(forgeToken(ENTERPRISE, { ...TOKENS, ...github, PRAGENT_FORGE_URL: HOST }, 'github')).toBeUndefined();
  });
});

it('takes the variables of the platform that is named, when none names the CI system', async () => {
  const env = { ...github, GITHUB_ACTIONS: undefined };

  expect(await locatePullRequest({ env, platform: 'github' })).toEqual({ ...GITHUB, number: 7 });
  await expect(locatePullRequest({ env, platform: 'gitlab' })).rejects.toMatchObject(usage('no CI system'));
});
