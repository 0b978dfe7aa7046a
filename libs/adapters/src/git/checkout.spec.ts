import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { afterEach, describe, expect, it } from '@jest/globals';
import { newRepo, repoAt, repoWithChange } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';
import { buildSync } from 'esbuild';
import { openCheckout } from './checkout';
import { asAnotherUser, clone, contentsOf, failure, hunksOf, wrappedGit } from './testing/checkouts.mjs';

const ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
const never = new AbortController().signal;
const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((repository) => repository.close())));

async function open(dir, request = {}, env = {}) {
  const checkout = await openCheckout(dir, { ...ENV, ...env });
  return opened[opened.push(await checkout.openChange({ uncommitted: false, signal: never, ...request })) - 1];
}

const pathsOf = async (repository) => Object.keys(await hunksOf(repository));
const find = (repository, pattern) => repository.search({ pattern, accepts: () => true, limit: 9, signal: never });
const hasWork = async (dir) => (await openCheckout(dir, ENV)).hasUncommittedWork();

const EDIT = { 'src/a.js': '@@ -1 +1 @@\n-old\n+new\n' };
const edited = () => repoWithChange({ 'src/a.js': 'old\n', 'lib/b.js': 'kept\n' }, { 'src/a.js': 'new\n' });

describe('finding the repository', () => {
  it('works from a subfolder, a linked work tree, a submodule and a bare clone', async () => {
    const repo = edited();
    const linked = join(tempDir(), 'odd "name"\n:x');
    repo.git('worktree', 'add', '--detach', linked);
    const parent = newRepo();
    parent.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repo.dir, 'sub');
    const bare = join(tempDir(), 'odd "name"\n:\\.git');
    repo.git('clone', '--bare', '.', bare);

    for (const [root, folder] of [
      [repo.dir, 'src'],
      [linked, 'src'],
      [join(parent.dir, 'sub'), 'src'],
      [bare, 'refs'],
    ]) {
      expect((await openCheckout(join(root, folder), ENV)).root).toBe(root);
      expect(await hunksOf(await open(join(root, folder), { base: 'main' }))).toEqual(EDIT);
    }
  });

  it('reads through the longest chain of alternates that git allows', async () => {
    let repo = edited();
    const { base } = repo;
    for (let link = 0; link < 6; link++) {
      const next = repoAt(tempDir());
      next.git('clone', '--shared', '--template=', '--no-checkout', repo.dir, '.');
      repo = next;
    }

    expect(await hunksOf(await open(repo.dir, { base }))).toEqual(EDIT);
  });

  it('reads a SHA-256 repository', async () => {
    const repo = newRepo('--object-format=sha256');
    repo.commit({ 'src/a.js': 'old\n', '.gitattributes': 'src/* linguist-generated\n' });
    repo.commit({ 'src/a.js': 'new\n' });
    const repository = await open(repo.dir, { base: 'HEAD~' });

    expect(await hunksOf(repository)).toEqual(EDIT);
    expect(await repository.base.read('src/a.js')).toEqual({ kind: 'text', text: 'old\n' });
    expect((await find(repository, '^new')).matches).toHaveLength(1);
    expect((await repository.attributes(['src/a.js'])).get('src/a.js')).toEqual({ generated: true });
  });

  it('says why it cannot', async () => {
    const { dir } = edited();
    const cases = [
      [dir, { PATH: tempDir() }, /install git$/],
      [join(dir, 'none'), {}, /^there is no folder/],
      [join(dir, 'src/a.js'), {}, /^there is no folder/],
      [tempDir(), {}, /not in a git repository/],
      [join(dir, 'src'), asAnotherUser(), `safe.directory ${dir}\`$`],
    ];

    for (const [path, env, words] of cases) {
      await expect(openCheckout(path, { ...ENV, ...env })).rejects.toMatchObject(failure('checkout_missing', words));
    }
    await expect(open(dir, {}, { TMPDIR: join(dir, 'none') })).rejects.toMatchObject(
      failure('diff_failed', /set TMPDIR/),
    );
  });

  it("is deaf to the user's attributes, diff settings and GIT_ variables", async () => {
    const repo = repoWithChange({ 'a.js': 'before\nold\n', '.gitattributes': '' }, { 'a.js': 'before\nnew\n' });
    const home = repoAt(tempDir());
    const hide = '* -diff linguist-generated\n';
    home.write({
      '.config/git/attributes': hide,
      '.gitattributes': hide,
      '.gitconfig': '[diff]\nexternal = true\n[color]\nui = always\n',
    });
    repo.write({ '.git/info/attributes': hide, '.gitattributes': hide });
    const other = newRepo();
    const repository = await open(
      repo.dir,
      {},
      {
        HOME: home.dir,
        XDG_CONFIG_HOME: join(home.dir, '.config'),
        GIT_DIR: join(other.dir, '.git'),
        GIT_OBJECT_DIRECTORY: join(other.dir, '.git/objects'),
        GIT_WORK_TREE: home.dir,
        GIT_DIFF_OPTS: '-u0',
        GIT_EXTERNAL_DIFF: 'true',
        GIT_TRACE: '1',
        GIT_CONFIG_COUNT: '1',
        GIT_CONFIG_KEY_0: 'core.attributesFile',
        GIT_CONFIG_VALUE_0: join(home.dir, '.gitattributes'),
      },
    );

    expect(await hunksOf(repository)).toEqual({ 'a.js': '@@ -1,2 +1,2 @@\n before\n-old\n+new\n' });
    expect((await find(repository, 'new')).matches).toEqual([{ path: 'a.js', line: 2, text: 'new' }]);
    expect((await repository.attributes(['a.js'])).get('a.js')?.generated).toBeUndefined();
  });

  it('searches with extended patterns where git has no Perl ones', async () => {
    const complaint = 'fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE';
    const env = wrappedGit(`case " $* " in *" -P "*) echo '${complaint}' >&2; exit 128;; esac`);

    expect((await find(await open(edited().dir, {}, env), 'new|kept')).matches).toHaveLength(2);
  });
});

describe('base and head', () => {
  it('starts at the merge base of any two revisions', async () => {
    const repo = edited();
    repo.git('checkout', 'main');
    repo.git('commit', '--allow-empty', '--message', 'Later');
    repo.git('tag', '--annotate', '--message', 'Tag', 'v1');
    repo.git('update-ref', 'refs/heads/--help', 'main');

    for (const base of ['main', 'v1', 'HEAD~1', '@', '--help', ':/^Later', repo.base.slice(0, 8)]) {
      const repository = await open(repo.dir, { base, head: 'feature' });
      expect(repository).toMatchObject({ baseName: base, baseId: repo.base, headId: repo.head });
    }
  });

  it("defaults to the remote's default branch, then main, then master", async () => {
    const repo = edited();
    const refs = ['remotes/origin/master', 'heads/master', 'remotes/origin/main', 'heads/main'];
    repo.git('branch', '--delete', 'main');
    await expect(open(repo.dir)).rejects.toMatchObject(failure('commit_missing', /name a base with --base/));

    for (const ref of refs) {
      repo.git('update-ref', `refs/${ref}`, repo.base);
      expect((await open(repo.dir)).baseName).toBe(ref.replace(/^\w+\//, ''));
    }
    repo.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/develop');
    expect((await open(repo.dir)).baseName).toBe('main');
    repo.git('update-ref', 'refs/remotes/origin/develop', repo.base);
    expect((await open(repo.dir)).baseName).toBe('origin/develop');
    expect((await open(repo.dir, { base: 'develop' })).baseName).toBe('origin/develop');
  });

  it('names what is missing, and leaves nothing behind', async () => {
    const repo = edited();
    const env = { TMPDIR: tempDir() };
    repo.git('branch', 'unrelated', repo.git('commit-tree', '-m', 'Root', 'HEAD^{tree}'));
    const unknown = [
      'nope',
      '',
      '--all',
      'main\nmain',
      'main..feature',
      'HEAD~9',
      '@{upstream}',
      'HEAD:src',
      '1'.repeat(40),
    ];
    const cases = [
      ...unknown.map((base) => [repo, { base }, /^the base .* is not a commit here; check --base.*$/]),
      [repo, { head: 'nope' }, /^the head nope/],
      [repo, { base: 'unrelated' }, /share no history; name an ancestor/],
      [newRepo(), {}, /no commits yet/],
    ];

    for (const [{ dir }, request, words] of cases) {
      await expect(open(dir, request, env)).rejects.toMatchObject(failure('commit_missing', words));
    }
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe('shallow clones', () => {
  it('work when they hold the merge base', async () => {
    const origin = edited();
    origin.commit({ 'src/a.js': 'old\n' });
    origin.commit({ 'src/a.js': 'new\n' });

    expect(await hunksOf(await open(clone(origin, '--depth=2').dir, { base: 'HEAD~' }))).toEqual(EDIT);
  });

  it.each([['--single-branch'], ['--no-single-branch']])('with %s are told a command that helps', async (branches) => {
    const { dir } = clone(edited(), '--depth=1', branches);
    const error = await open(dir, { base: 'main' }).catch((error) => error);
    expect(error).toMatchObject(failure('commit_missing', /shallow/));

    execFileSync('sh', ['-c', /`(.*)`/.exec(error.message)[1]], { cwd: dir, env: ENV, stdio: 'pipe' });
    expect(await hunksOf(await open(dir, { base: 'main' }))).toEqual(EDIT);
  });
});

describe('partial clones', () => {
  it.each([
    ['--filter=blob:none'],
    ['--filter=tree:0'],
    ['--filter=tree:0 --no-checkout'],
    ['--filter=blob:none --sparse --depth=2 --no-single-branch'],
  ])('%s is completed without a write to the clone', async (options) => {
    const origin = edited();
    const copy = clone(origin, '--origin=upstream', ...options.split(' '));
    const home = repoAt(tempDir());
    home.write({ '.gitconfig': `[url "file://${origin.dir}"]\ninsteadOf = file:///only-with-the-users-config\n` });
    copy.git('remote', 'set-url', 'upstream', 'file:///only-with-the-users-config');
    const env = { HOME: home.dir };
    const later = origin.commit({ later: 'x' });
    const before = contentsOf(copy.dir);
    const repository = await open(copy.dir, { base: 'upstream/main' }, env);

    expect(await hunksOf(repository)).toEqual(EDIT);
    expect((await find(repository, 'kept')).matches).toHaveLength(1);
    await expect(open(copy.dir, { base: later }, env)).rejects.toMatchObject({ code: 'commit_missing' });
    expect(contentsOf(copy.dir)).toEqual(before);
  });

  it('fails when the remote is gone', async () => {
    const origin = edited();
    const { dir } = clone(origin, '--filter=blob:none');
    rmSync(origin.dir, { recursive: true });

    await expect(open(dir, { base: 'main' })).rejects.toMatchObject(
      failure('diff_failed', /^this partial clone.*git fetch.*$/),
    );
  });
});

describe('uncommitted work', () => {
  const uncommitted = true;

  it('is staged, unstaged and untracked files, and changes nothing', async () => {
    const repo = edited();
    expect(await hasWork(repo.dir)).toBe(false);
    repo.write({ staged: 's\n' });
    repo.git('add', 'staged');
    repo.git('config', 'core.splitIndex', 'true');
    repo.git('update-index', '--split-index');
    repo.write({
      'lib/b.js': null,
      untracked: 'u\n',
      '.gitignore': 'ignored\n',
      ignored: 'i',
      excluded: 'e',
      '.git/info/exclude': 'excluded\n',
    });
    repo.write({ '.git/hooks/post-index-change': '#!/bin/sh\ntouch ran\n' });
    chmodSync(join(repo.dir, '.git/hooks/post-index-change'), 0o755);
    repo.git('config', 'core.fsmonitor', '.git/hooks/post-index-change');
    const before = contentsOf(repo.dir);
    const repository = await open(join(repo.dir, 'src'), { uncommitted }, { TMPDIR: repo.dir });

    expect(repository).toMatchObject({ uncommitted, baseName: 'HEAD', baseId: repo.head, headId: repo.head });
    expect(await pathsOf(repository)).toEqual(['.gitignore', 'lib/b.js', 'staged', 'untracked']);
    expect(await repository.head.read('untracked')).toEqual({ kind: 'text', text: 'u\n' });
    await repository.close();
    expect(await pathsOf(await open(repo.dir, { uncommitted, base: 'main' }))).toContain('src/a.js');
    expect(await hasWork(repo.dir)).toBe(true);
    expect(contentsOf(repo.dir)).toEqual(before);
  });

  it("follows the user's line endings, file modes and filters", async () => {
    const repo = edited();
    const settings = {
      'core.autocrlf': 'true',
      'core.safecrlf': 'true',
      'core.fileMode': 'false',
      'filter.up.clean': 'tr a-z A-Z',
    };
    for (const [key, value] of Object.entries(settings)) repo.git('config', key, value);
    repo.write({ 'src/a.js': 'new\r\n', '.git/info/attributes': '*.up filter=up\n', 'x.up': 'word\n' });
    chmodSync(join(repo.dir, 'lib/b.js'), 0o755);

    expect(await hunksOf(await open(repo.dir, { uncommitted }))).toEqual({ 'x.up': '@@ -0,0 +1 @@\n+WORD\n' });
  });

  it('sees an edit made in the same second as the index', async () => {
    const repo = edited();
    const backdate = (path) => utimesSync(join(repo.dir, path), 1e9, 1e9);
    repo.git('config', 'core.trustCtime', 'false');
    backdate('src/a.js');
    repo.git('add', '.');
    writeFileSync(join(repo.dir, 'src/a.js'), 'NEW\n');
    ['src/a.js', '.git/index'].forEach(backdate);

    expect(await pathsOf(await open(repo.dir, { uncommitted }))).toEqual(['src/a.js']);
  });

  it('does not take files outside a sparse, partial checkout for deleted', async () => {
    const copy = clone(edited(), '--filter=blob:none', '--sparse');
    copy.git('sparse-checkout', 'set', '--sparse-index', 'src');
    copy.write({ 'src/a.js': 'newer\n', 'outside/c.js': 'c\n' });
    const before = contentsOf(copy.dir);

    expect(await pathsOf(await open(copy.dir, { uncommitted }))).toEqual(['outside/c.js', 'src/a.js']);
    expect(contentsOf(copy.dir)).toEqual(before);
  });

  it('is compared with nothing before the first commit', async () => {
    const repo = newRepo();
    repo.write({ first: 'one\n' });
    const repository = await open(repo.dir, { uncommitted });

    expect(await hunksOf(repository)).toEqual({ first: '@@ -0,0 +1 @@\n+one\n' });
    expect(await repository.base.read('first')).toBeUndefined();
    expect(await repository.base.entries()).toEqual([]);
  });

  it('needs a work tree, and sits on HEAD', async () => {
    const repo = edited();
    const bare = clone(repo, '--bare');

    expect(await hasWork(bare.dir)).toBe(false);
    await expect(open(bare.dir, { uncommitted })).rejects.toMatchObject(failure('checkout_missing', /no work tree/));
    await expect(open(repo.dir, { uncommitted, head: 'main' })).rejects.toMatchObject(failure('usage', /--head/));
  });
});

describe('ending', () => {
  it('stops the diff on abort, and reads files until it is closed', async () => {
    const { dir } = edited();
    const env = { TMPDIR: tempDir() };
    const controller = new AbortController();
    const repository = await open(dir, { signal: controller.signal }, env);
    controller.abort(new Error('stopped'));

    await expect(repository.changedFiles()).rejects.toThrow('stopped');
    await expect(open(dir, { signal: controller.signal }, env)).rejects.toThrow('stopped');
    expect(await repository.head.read('src/a.js')).toEqual({ kind: 'text', text: 'new\n' });
    await repository.close();
    await expect(repository.head.read('src/a.js')).rejects.toThrow('closed');
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });

  it.each([
    ['reads on after Ctrl+C, lets Node exit without a close', 'SIGINT', ['new\n\n', [0, null]]],
    ['is killed', 'SIGKILL', ['', [null, 'SIGKILL']]],
  ])('%s, and leaves nothing behind', async (_, signal, ending) => {
    const TMPDIR = tempDir();
    const outfile = join(tempDir(), 'program.mjs');
    const contents = `
      import { openCheckout } from './checkout';
      const checkout = await openCheckout('.', process.env);
      const { base, head } = await checkout.openChange({ uncommitted: false, signal: new AbortController().signal });
      await base.read('src/a.js');
      const waiting = setInterval(() => {}, 1000);
      process.on('SIGINT', async () => {
        clearInterval(waiting);
        console.log((await head.read('src/a.js')).text);
      });
      console.error('ready');`;
    const resolveDir = fileURLToPath(new URL('.', import.meta.url));
    const banner = { js: "const require = (await import('node:module')).createRequire(import.meta.url);" };
    const mainFields = ['module', 'main'];
    buildSync({
      stdin: { contents, resolveDir },
      banner,
      mainFields,
      bundle: true,
      platform: 'node',
      format: 'esm',
      outfile,
    });
    const program = spawn(process.execPath, [outfile], {
      cwd: edited().dir,
      env: { ...ENV, TMPDIR },
      detached: true,
    });
    const ended = Promise.all([text(program.stdout), once(program, 'exit')]);

    expect(String(await once(program.stderr, 'data'))).toBe('ready\n');
    expect(readdirSync(TMPDIR)).toHaveLength(1);
    process.kill(-program.pid, signal);
    expect(await ended).toEqual(ending);
    for (let tries = 0; tries < 1000 && readdirSync(TMPDIR).length > 0; tries++) await sleep(20);
    expect(readdirSync(TMPDIR)).toEqual([]);
  });
});
