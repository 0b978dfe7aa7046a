import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { inspect } from 'node:util';
import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { newRepo } from '@pragent/testing/git-repo';
import { behindTls } from '@pragent/testing/proxy';
import { tempDir } from '@pragent/testing/temp-dir';
import { networkEnv } from './fetch-remote';
import { openPullRequest } from './pull-request';
import { asAnotherUser, clone, contentsOf, failure, hunksOf, stateOf, wrappedGit } from './testing/checkouts.mjs';
import { AUTHORIZATION, listen, serveGit } from './testing/git-server.mjs';

const never = new AbortController().signal;
const CREDENTIAL = AUTHORIZATION.split(' ')[1];
const UNCHANGED_BYTES = 100_000;

/** A forge's repository. The pull request is on no branch, and the target has moved on since the merge base. */
function forgeRepo(...initArgs) {
  const repo = newRepo(...initArgs);
  repo.commit({ first: 'x\n' });
  const baseId = repo.commit({ 'src/a.js': 'old\n', rules: 'base\n', unchanged: randomBytes(UNCHANGED_BYTES) });
  const targetId = repo.commit({ rules: 'target\n' });
  repo.git('checkout', '--detach', baseId);
  repo.commit({ 'src/a.js': 'draft\n' });
  const headId = repo.commit({ 'src/a.js': 'new\n' });
  repo.git('update-ref', 'refs/pull/7/head', headId);
  repo.git('merge', '--no-edit', 'main');
  repo.git('update-ref', 'refs/pull/7/merge', 'HEAD');
  repo.git('checkout', 'main');
  repo.git('config', 'uploadpack.allowFilter', 'true');
  return { ...repo, commits: { baseId, headId, targetId, targetBranch: 'main' } };
}

let forge;
beforeAll(() => void (forge = forgeRepo()));

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((repository) => repository.close())));

async function open(remote, { env, ...source } = {}, limits = {}) {
  const request = { remote, ...forge.commits, signal: never, env: { PATH: process.env.PATH, ...env }, ...source };
  return opened[opened.push(await openPullRequest(request, limits)) - 1];
}

async function expectPullRequest(repository) {
  expect(await hunksOf(repository)).toEqual({ 'src/a.js': '@@ -1 +1 @@\n-old\n+new\n' });
  expect(await repository.target.read('rules')).toEqual({ kind: 'text', text: 'target\n' });
  const { matches } = await repository.search({ pattern: '^base$', accepts: () => true, limit: 9, signal: never });
  expect(matches).toEqual([{ path: 'rules', line: 1, text: 'base' }]);
}

/** As CI systems do it: fetch one ref into an empty repository. */
function checkoutOf(ref, ...options) {
  const repo = newRepo();
  repo.git('remote', 'add', 'origin', `file://${forge.dir}`);
  repo.git('fetch', ...options, 'origin', ref);
  repo.git('checkout', 'FETCH_HEAD');
  return repo;
}

function unrelated(...initArgs) {
  const repo = newRepo(...initArgs);
  repo.commit({ other: 'project\n' });
  repo.git('gc');
  return repo;
}

const RELATED = [
  ['depth 1 of the head', () => checkoutOf('refs/pull/7/head', '--depth=1')],
  ['depth 1 of the merge commit', () => checkoutOf('refs/pull/7/merge', '--depth=1')],
  ['depth 1 of the default branch', () => clone(forge, '--depth=1')],
  ['all of the default branch', () => clone(forge)],
  ["a fork's clone", () => checkoutOf('refs/pull/7/head')],
  ['blob:none', () => checkoutOf('refs/pull/7/merge', '--filter=blob:none')],
  ['tree:0', () => checkoutOf('refs/pull/7/merge', '--filter=tree:0')],
  ['tree:0 at depth 1', () => checkoutOf('refs/pull/7/head', '--filter=tree:0', '--depth=1')],
];
const OF_NO_USE = [
  ['a partial clone without files', () => clone(forge, '--filter=blob:none', '--no-checkout')],
  ['an empty repository', () => newRepo()],
  ['an unrelated repository', () => unrelated()],
  ['a repository of another object format', () => unrelated('--object-format=sha256')],
  [
    'a clone whose reference repository is not mounted',
    () => {
      const repo = clone(forge);
      repo.write({ '.git/objects/info/alternates': `${tempDir()}/gone/objects\n` });
      return repo;
    },
  ],
];

describe.each([
  ['serves any commit', false],
  ['serves only refs', true],
])('from a server that %s', (_, refusesIds) => {
  it.each([...RELATED, ...OF_NO_USE])('completes %s, and does not write to it', async (name, checkOut) => {
    const { remote, traffic } = await serveGit(forge.dir, { refusesIds });
    const { dir } = checkOut();
    const before = stateOf(dir);
    const repository = await open(remote, { checkoutPath: dir, env: asAnotherUser() });

    await expectPullRequest(repository);
    expect(repository.checkoutRoot).toBe(dir);
    expect(stateOf(dir)).toEqual(before);
    expect(traffic.bytes < UNCHANGED_BYTES).toBe(RELATED.some(([related]) => related === name));
  });

  it('needs no repository, in either object format', async () => {
    for (const { dir, commits } of [forge, forgeRepo('--object-format=sha256')]) {
      const { remote } = await serveGit(dir, { refusesIds });
      const repository = await open(remote, { ...commits, checkoutPath: tempDir() });

      await expectPullRequest(repository);
      const { baseId, headId } = commits;
      expect(repository).toMatchObject({ baseId, headId, baseName: 'main', checkoutRoot: undefined });
    }
  });

  it('finds commits that later pushes have buried', async () => {
    const busy = forgeRepo();
    for (let push = 0; push < 17; push++) busy.git('commit', '--allow-empty', '--message', 'Later');
    const { remote } = await serveGit(busy.dir, { refusesIds });

    await expectPullRequest(await open(remote, busy.commits));
  });

  it('names a commit that is gone, and leaves nothing behind', async () => {
    const { remote } = await serveGit(forge.dir, { refusesIds });
    const env = { TMPDIR: tempDir() };

    await expect(open(remote, { headId: '2'.repeat(40), env })).rejects.toMatchObject(
      failure('commit_missing', /did not send commit 2{40} \(.*run the review again$/),
    );
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe('without the network', () => {
  it('reads a full clone from any of its folders, and a bare cache', async () => {
    const { remote, traffic } = await serveGit(forge.dir);
    const { dir } = checkoutOf('refs/pull/7/merge');
    const cache = join(tempDir(), 'shop.git');
    forge.git('clone', '--mirror', '.', cache);

    for (const [checkoutPath, root] of [
      [join(dir, 'src'), dir],
      [cache, undefined],
    ]) {
      const repository = await open(remote, { checkoutPath });
      await expectPullRequest(repository);
      expect(repository.checkoutRoot).toBe(root);
    }
    expect(traffic.targets).toEqual([]);
  });

  it('refuses what is not a full commit id', async () => {
    const { remote, traffic } = await serveGit(forge.dir);

    for (const targetId of ['', 'main', '--all', forge.commits.targetId.slice(0, 12), '1'.repeat(64)]) {
      await expect(open(remote, { targetId })).rejects.toMatchObject(failure('commit_missing', /full ids/));
    }
    expect(traffic.targets).toEqual([]);
  });
});

describe('a fetch', () => {
  const behind = async (handler) => ({
    url: `${await listen(handler)}/acme/shop.git`,
    authorization: AUTHORIZATION,
    headRef: 'refs/pull/7/head',
  });

  it('puts the token in no argument and no file', async () => {
    const { remote } = await serveGit(forge.dir);
    const TMPDIR = tempDir();
    await open(remote, { env: { TMPDIR, ...wrappedGit(`echo "$@" >> ${TMPDIR}/arguments`) } });

    expect(readFileSync(join(TMPDIR, 'arguments'), 'utf8')).toContain(remote.url);
    for (const [, content] of contentsOf(TMPDIR)) expect(atob(content || '')).not.toContain(CREDENTIAL);
  });

  it('gives up, without a prompt or a second try, on a wrong or missing token', async () => {
    const { remote, traffic } = await serveGit(forge.dir);

    for (const authorization of ['Basic d3Jvbmc=', undefined]) {
      await expect(open({ ...remote, authorization })).rejects.toMatchObject(
        failure('commit_missing', /^git cannot fetch.*forge token.*$/),
      );
    }
    expect(traffic.targets).toHaveLength(2);
  });

  it('follows no redirect', async () => {
    const elsewhere = await serveGit(forge.dir);
    const remote = await behind(({ url }, response) =>
      response.writeHead(302, { location: elsewhere.origin + url }).end(),
    );

    await expect(open(remote)).rejects.toMatchObject(failure('commit_missing', /the server redirects/));
    expect(elsewhere.traffic.targets).toEqual([]);
  });

  it('puts the token in no error, even if the server repeats it', async () => {
    const remote = await behind(({ headers }, response) => {
      const line = `ERR ${headers.authorization} is unwelcome`;
      response.writeHead(200, { 'content-type': 'application/x-git-upload-pack-advertisement' });
      response.end((line.length + 4).toString(16).padStart(4, '0') + line);
    });
    const error = inspect(await open(remote).catch((error) => error));

    expect(error).toContain('Basic *** is unwelcome');
    expect(error).not.toContain(CREDENTIAL);
  });

  it('stops waiting on a silent server, or on abort', async () => {
    const controller = new AbortController();
    const [silent, aborting] = [await behind(() => {}), await behind(() => controller.abort(new Error('stopped')))];
    const env = { TMPDIR: tempDir() };

    await expect(open(silent, { env }, { stallSeconds: 1 })).rejects.toThrow(/the server stopped sending/);
    await expect(open(aborting, { env, signal: controller.signal })).rejects.toThrow(/^stopped$/);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe('a company network', () => {
  it('is crossed through the proxy, except to exempt hosts', async () => {
    const [server, proxy] = [await serveGit(forge.dir), await serveGit(forge.dir)];

    await expectPullRequest(await open(server.remote, { env: { HTTP_PROXY: proxy.origin } }));
    expect(proxy.traffic.targets.splice(0)[0]).toContain(server.remote.url);
    expect(server.traffic.targets).toEqual([]);

    const NO_PROXY = `*.example.com, ${new URL(server.origin).host}`;
    await expectPullRequest(await open(server.remote, { env: { HTTP_PROXY: proxy.origin, NO_PROXY } }));
    expect(proxy.traffic.targets).toEqual([]);
  });

  it('may have its own certificate authority', async () => {
    const dir = tempDir();
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert';
    const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
    execFileSync('openssl', [...request.split(' '), ...subject], { cwd: dir, stdio: 'pipe' });
    const [key, cert] = ['key', 'cert'].map((name) => join(dir, name));
    const { remote } = await serveGit(forge.dir, { tls: { key: readFileSync(key), cert: readFileSync(cert) } });

    await expect(open(remote)).rejects.toThrow(/set NODE_EXTRA_CA_CERTS/);
    for (const env of [
      { NODE_EXTRA_CA_CERTS: cert },
      { GIT_SSL_CAINFO: cert },
      { GIT_SSL_CAINFO: cert, NODE_EXTRA_CA_CERTS: join(dir, 'none') },
    ]) {
      await expectPullRequest(await open(remote, { env }));
    }
  });

  it("trusts that authority for a proxy's own certificate, and keeps the public ones", async () => {
    const [server, proxy] = [await serveGit(forge.dir), await serveGit(forge.dir)];
    const { address, authority } = await behindTls(proxy.origin);
    const env = { HTTP_PROXY: `https://${address}`, NODE_EXTRA_CA_CERTS: authority };

    await expectPullRequest(await open(server.remote, { env }));
    expect(server.traffic.targets).toEqual([]);
    const { GIT_SSL_CAINFO } = await networkEnv(server.remote.url, env, tempDir());
    expect(readFileSync(GIT_SSL_CAINFO, 'utf8')).toContain(rootCertificates.join('\n'));
  });
});
