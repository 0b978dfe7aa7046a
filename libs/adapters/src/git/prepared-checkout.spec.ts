import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { newRepo, repoWithChange } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { openPreparedCheckout } from './prepared-checkout';
import { asAnotherUser, clone, failure, hunksOf, stateOf } from './testing/checkouts.mjs';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((repository) => repository.close())));

async function open({ dir, base, head }, env = {}) {
  const request = { path: dir, base, head, env: { PATH: process.env.PATH, ...env } };
  return opened[opened.push(await openPreparedCheckout({ ...request, signal: new AbortController().signal })) - 1];
}

const EDIT = { 'src/a.js': '@@ -1 +1 @@\n-old\n+new\n' };
function edited(...initArgs) {
  const repo = newRepo(...initArgs);
  return { ...repo, base: repo.commit({ 'src/a.js': 'old\n' }), head: repo.commit({ 'src/a.js': 'new\n' }) };
}

function linked(repo, ...options) {
  const dir = join(tempDir(), 'odd "name"\n:x');
  repo.git('worktree', 'add', ...options, dir);
  repo.git('checkout', '--detach', repo.base);
  return dir;
}

const gitVersion = execFileSync('git', ['version'], { encoding: 'utf8' }).split(' ')[2];
const hasReftable = gitVersion.localeCompare('2.45', 'en', { numeric: true }) >= 0;

describe.each([
  ['--object-format=sha1'],
  ['--object-format=sha256'],
  ...(hasReftable ? [['--ref-format=reftable']] : []),
])("another user's checkout made with %s", (format) => {
  it.each([
    ['on a branch', (repo) => repo.dir],
    ['with packed refs', (repo) => (repo.git('gc'), repo.dir)],
    ['with a detached HEAD', (repo) => (repo.git('checkout', '--detach'), repo.dir)],
    ['as a linked work tree', (repo) => linked(repo, '-b', 'topic')],
    ['as a detached, linked work tree', (repo) => linked(repo, '--detach')],
  ])('is read, and left as it was, %s', async (_, prepare) => {
    const repo = edited(format);
    const dir = prepare(repo);
    const before = [dir, repo.dir].map(stateOf);
    const repository = await open({ ...repo, dir }, asAnotherUser());

    expect(await hunksOf(repository)).toEqual(EDIT);
    await repository.close();
    expect([dir, repo.dir].map(stateOf)).toEqual(before);
  });
});

describe('a prepared checkout', () => {
  it('compares the two commits directly, and needs no history', async () => {
    const origin = repoWithChange({ 'src/a.js': 'old\n' }, { 'src/a.js': 'new\n' });
    origin.git('checkout', 'main');
    const base = origin.commit({ later: 'x\n' });
    const { dir } = clone(origin, '--depth=1', '--no-single-branch', '--branch=feature');
    const link = join(tempDir(), 'link');
    symlinkSync(dir, link);
    const repository = await open({ dir: link, base: base.toUpperCase(), head: origin.head });

    expect(repository).toMatchObject({ baseId: base, headId: origin.head, uncommitted: false });
    expect(await hunksOf(repository)).toEqual({ ...EDIT, later: '@@ -1 +0,0 @@\n-x\n' });
  });

  it('has no say through its configuration', async () => {
    const repo = edited();
    const ran = join(tempDir(), 'ran');
    for (const key of ['core.fsmonitor', 'core.pager', 'diff.external']) repo.git('config', key, `touch ${ran}`);
    appendFileSync(join(repo.dir, '.git/config'), '[git stops at this line');

    expect(await hunksOf(await open(repo))).toEqual(EDIT);
    expect(existsSync(ran)).toBe(false);
  });

  it('fails on what a partial clone lacks, though its remote has it', async () => {
    const origin = edited();
    const { dir } = clone(origin, '--filter=blob:none');
    const before = stateOf(dir);

    await expect((await open({ ...origin, dir })).changedFiles()).rejects.toMatchObject({ code: 'diff_failed' });
    await expect(open({ ...origin, dir, base: origin.commit() })).rejects.toMatchObject({ code: 'commit_missing' });
    expect(stateOf(dir)).toEqual(before);
  });

  it('is refused with the code that names what is wrong, and leaves nothing behind', async () => {
    const repo = edited();
    const env = { TMPDIR: tempDir() };
    const bare = join(tempDir(), 'bare.git');
    repo.git('clone', '--bare', '.', bare);
    repo.git('tag', '--annotate', '--message', 'Tag', 'v1');
    const unborn = clone(repo);
    unborn.git('checkout', '--orphan', 'empty');
    const cases = [
      [{ base: 'main' }, 'usage', /^--base is not a full commit id/],
      [{ head: repo.head.slice(0, 12) }, 'usage', /^--head/],
      [{ head: `${repo.head}\n` }, 'usage', /^--head/],
      [{ dir: '' }, 'checkout_missing', /not a readable git work tree/],
      [{ dir: join(repo.dir, 'none') }, 'checkout_missing', /not a readable git work tree/],
      [{ dir: tempDir() }, 'checkout_missing', /not a readable git work tree/],
      [{ dir: bare }, 'checkout_missing', /not a readable git work tree/],
      [{ dir: join(repo.dir, 'src') }, 'checkout_missing', `not the top.*--repo-path ${repo.dir}$`],
      [{ base: '1'.repeat(40) }, 'commit_missing', /^the base 1+ is not a commit/],
      [{ head: '1'.repeat(64) }, 'commit_missing', /^the head/],
      [{ base: repo.git('rev-parse', 'HEAD^{tree}') }, 'commit_missing', /^the base/],
      [{ base: repo.git('rev-parse', 'v1') }, 'commit_missing', /^the base/],
      [{ head: repo.base }, 'head_mismatch', `HEAD is ${repo.head}.*--detach ${repo.base}`],
      [{ dir: unborn.dir }, 'head_mismatch', /HEAD is unreadable/],
    ];

    for (const [change, code, words] of cases) {
      await expect(open({ ...repo, ...change }, env)).rejects.toMatchObject(failure(code, words));
    }
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});
