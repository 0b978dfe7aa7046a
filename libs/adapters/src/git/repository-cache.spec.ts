import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { newRepo } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { openPullRequest } from './pull-request';
import { openRepositoryCache } from './repository-cache';
import { contentsOf, failure, hunksOf, wrappedGit } from './testing/checkouts.mjs';
import { AUTHORIZATION, listen, serveGit } from './testing/git-server.mjs';

const never = new AbortController().signal;
const BULK = 100_000;
const env = { PATH: process.env.PATH };

/** A served repository with one large file, and a cache in a new folder. */
async function scene({ maxBytes = 1e9, initArgs = [], ...serving } = {}) {
  const repo = newRepo(...initArgs);
  const baseId = repo.commit({ bulk: randomBytes(BULK), 'a.js': 'old\n' });
  repo.git('checkout', '--detach');
  const { remote, traffic } = await serveGit(repo.dir, serving);
  const dir = tempDir();
  const open = (options) => openRepositoryCache({ dir, maxBytes, env, ...options });
  const cache = await open();

  function push(files = { 'a.js': 'new\n' }) {
    const headId = repo.commit(files);
    repo.git('update-ref', remote.headRef, headId);
    return { key: 'acme/shop', remote, baseId, headId, targetId: baseId, targetBranch: 'main', signal: never };
  }

  /** Resolves to the bytes that the server sent. */
  async function use(request, through = cache) {
    const before = traffic.bytes;
    const lease = await through.lease(request);
    expectWhole(lease, request);
    await lease.release();
    return traffic.bytes - before;
  }

  const filesEnding = (end) =>
    contentsOf(join(dir, 'repositories'))
      .map(([path]) => path)
      .filter((path) => path.endsWith(end));
  return { dir, cache, open, push, use, traffic, filesEnding, leases: () => readdirSync(join(dir, 'leases')) };
}

/** An archive reads every byte of a snapshot. */
function expectWhole({ path }, { headId, baseId }) {
  for (const id of [headId, baseId]) {
    expect(execFileSync('git', ['--git-dir', path, 'archive', id], { env }).length).toBeGreaterThan(BULK);
  }
}

describe('the repository cache', () => {
  it.each([
    ['a repository', {}],
    ['a SHA-256 repository', { initArgs: ['--object-format=sha256'] }],
    ['a server that sends only the tips of refs', { refusesIds: true }],
  ])('lends %s to a review, which then fetches nothing', async (_, options) => {
    const { cache, push, traffic, dir, leases } = await scene(options);
    const request = push();
    const lease = await cache.lease(request);
    traffic.targets.length = 0;

    const repository = await openPullRequest({ ...request, env, checkoutPath: lease.path });
    expect(await hunksOf(repository)).toEqual({ 'a.js': '@@ -1 +1 @@\n-old\n+new\n' });
    await repository.close();

    expect(traffic.targets).toEqual([]);
    const onDisk = contentsOf(dir).map(([, content]) => Buffer.from(content || '', 'base64').toString());
    expect(onDisk.join()).not.toContain(AUTHORIZATION.split(' ')[1]);
    await Promise.all([lease.release(), lease.release()]);
    expect(leases()).toEqual([]);
  });

  it('fetches only what is new, also after a restart', async () => {
    const { push, use, open } = await scene();
    const first = push({ more: randomBytes(BULK) });
    expect(await use(first)).toBeGreaterThan(2 * BULK);
    expect(await use(first)).toBe(0);
    expect(await use(push(), await open())).toBeLessThan(BULK / 10);
  });

  it('shares nothing between keys', async () => {
    const { push, use } = await scene();
    const request = push();
    await use(request);
    expect(await use({ ...request, key: '../other' })).toBeGreaterThan(BULK);
  });

  it('serves concurrent jobs of two workers with one large fetch each', async () => {
    const { push, use, cache, open, traffic } = await scene();
    const workers = [cache, await open()];
    const requests = [1, 2, 3, 4, 5, 6].map((n) => push({ 'a.js': `${n}\n` }));
    await Promise.all(requests.map((request, index) => use(request, workers[index % 2])));
    expect(traffic.bytes).toBeLessThan(3 * BULK);
  });

  it('merges packs as they pile up, while an older lease stays whole', async () => {
    const { push, use, cache, filesEnding } = await scene();
    const first = push();
    const held = await cache.lease(first);
    let last;
    for (let n = 0; n < 9; n++) await (await cache.lease((last = push({ 'a.js': `${n}\n` })))).release();

    expect(filesEnding('.pack').length).toBeLessThanOrEqual(3);
    expect(await use(last)).toBe(0);
    expectWhole(held, first);
    await held.release();
  });

  it('evicts the least recently used repository that no worker holds', async () => {
    const { push, use, open } = await scene({ maxBytes: 3.5 * BULK });
    const request = push();
    const [held, old, reused, newest] = ['held', 'old', 'reused', 'newest'].map((key) => ({ ...request, key }));
    const lease = await (await open()).lease(held);
    const worker = await open();
    for (const each of [reused, old, reused, newest]) await use(each, worker);

    for (const each of [held, reused, newest]) expect(await use(each, worker)).toBe(0);
    expect(await use(old, worker)).toBeGreaterThan(BULK);
    await lease.release();
  });

  const overwrite = (path) => {
    chmodSync(path, 0o644);
    writeFileSync(path, readFileSync(path).fill(0, 1050, 1060));
  };
  it.each([
    ['changed bytes in a pack', '.pack', overwrite],
    ['changed bytes in an index', '.idx', overwrite],
    ['an emptied pack', '.pack', (path) => (chmodSync(path, 0o644), truncateSync(path))],
    ['a lost index', '.idx', rmSync],
    ['a spoilt list of commits', '.json', (path) => writeFileSync(path, '[{')],
    [
      'a file in place of the folder',
      '.json',
      (path) => (rmSync(dirname(path), { recursive: true }), writeFileSync(dirname(path), '')),
    ],
  ])('heals after %s', async (_, ending, damage) => {
    const { push, use, filesEnding } = await scene();
    const request = push();
    await use(request);
    await use(request);
    filesEnding(ending).forEach((path) => damage(path));

    await use(request);
    expect(await use(request)).toBe(0);
  });

  it('is unharmed by what a killed fetch leaves, and sweeps it once it is old', async () => {
    const { push, use, open, dir, leases } = await scene();
    const request = push();
    const remains = tempDir();
    const dying = wrappedGit(
      `if [ "$1" = fetch ]; then echo half >objects/pack/tmp_pack_x; : >shallow.lock; cp -R "$PWD" '${remains}'; kill -9 $$; fi`,
    );
    await expect((await open({ env: dying })).lease(request)).rejects.toMatchObject(
      failure('commit_missing', /interrupted/),
    );
    cpSync(remains, join(dir, 'leases'), { recursive: true });
    const abandoned = join(dir, 'leases', leases()[0]);

    await use(request, await open());
    expect(existsSync(abandoned)).toBe(true);
    utimesSync(abandoned, 0, 0);
    await open();
    expect(leases()).toEqual([]);
  });

  it('lets a job that waits for the first fetch give up, and another take over', async () => {
    const { push, use, cache, leases } = await scene();
    const request = push();
    const [first, waiting] = [new AbortController(), new AbortController()];
    let reached;
    const isStalled = new Promise((resolve) => (reached = resolve));
    const remote = { ...request.remote, url: `${await listen(reached)}/acme/shop.git` };
    const stalled = cache.lease({ ...request, remote, signal: first.signal });
    await isStalled;
    const [givingUp, patient] = [cache.lease({ ...request, signal: waiting.signal }), use(request)];

    waiting.abort(new Error('superseded'));
    await expect(givingUp).rejects.toThrow('superseded');
    first.abort(new Error('closed'));
    await expect(stalled).rejects.toThrow('closed');
    expect(await patient).toBeGreaterThan(BULK);
    expect(leases()).toEqual([]);
  });

  it('says what is wrong with a token, an id or the folder', async () => {
    const { push, cache, open, dir } = await scene();
    const request = push();
    const remote = { ...request.remote, authorization: 'Basic d3Jvbmc=' };
    await expect(cache.lease({ ...request, remote })).rejects.toMatchObject(failure('commit_missing', /forge token/));
    await expect(cache.lease({ ...request, headId: '--all' })).rejects.toMatchObject(
      failure('commit_missing', /full ids/),
    );
    writeFileSync(join(dir, 'file'), '');
    await expect(open({ dir: join(dir, 'file') })).rejects.toMatchObject(failure('diff_failed', /data_dir/));
  });
});
