import { createHash, randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serialize } from 'node:v8';
import { afterEach, describe, expect, it } from '@jest/globals';
import { corruptObject, looseObject, newRepo, repoWithChange } from '@pragent/testing/git-repo';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { openCheckout } from './checkout';
import { openPreparedCheckout } from './prepared-checkout';
import { openPullRequest } from './pull-request';
import { serveGit } from './testing/git-server.mjs';

const never = new AbortController().signal;
const lines = (total, word = 'line') => Array.from({ length: total }, (_, index) => `${word} ${index}\n`).join('');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const binary = (size = 4000) => Buffer.concat([Buffer.alloc(16), randomBytes(size)]);
const textDiff = (hunks, added, removed) => ({ kind: 'text', hunks, added, removed });
const diffsOf = async (repository) =>
  Object.fromEntries((await repository.changedFiles()).map((file) => [file.path, file.diff]));
const search = (repository, pattern, query = {}) =>
  repository.search({ pattern, accepts: () => true, limit: 100, signal: never, ...query });
const pathsFound = async (...query) => (await search(...query)).matches.map((match) => match.path);
const markedGenerated = async (repository, paths) =>
  new Set([...(await repository.attributes(paths))].filter(([, { generated }]) => generated).map(([path]) => path));
const removeObject = (repo, revision) => rmSync(looseObject(repo, revision));

const repos = new Map();

/** Made once for all openers, since none of them writes to it. */
function sharedRepo(before, change) {
  const key = createHash('sha1')
    .update(serialize([before, change]))
    .digest('hex');
  if (!repos.has(key)) repos.set(key, repoWithChange(before, change));
  return repos.get(key);
}

/**
 * `opener({ dir, base, head, inPlace }, limits)` opens the change between two commits of the repository in `dir`.
 * With `inPlace` it must read that repository's own objects, and not a copy.
 */
function repositoryContract(opener) {
  const opened = [];
  const open = async (repo, limits) => opened[opened.push(await opener(repo, limits)) - 1];
  const openChange = (before, change, limits) => open(sharedRepo(before, change), limits);
  afterEach(() => Promise.all(opened.splice(0).map((repository) => repository.close())));

  describe('changed files', () => {
    it('lists additions, edits, deletions and renames by path', async () => {
      const repo = repoWithChange(
        { edited: 'a\nb\n', gone: 'bye\n', old: lines(20), same: lines(9, 'same'), untouched: 'u\n' },
        {
          added: 'hi\n',
          edited: 'a\nc\n',
          gone: null,
          old: null,
          new: `${lines(20)}more\n`,
          same: null,
          moved: lines(9, 'same'),
        },
      );
      const repository = await open(repo);
      const version = (commit, path) => ({ path, kind: 'file', objectId: repo.git('rev-parse', `${commit}:${path}`) });
      const [base, head] = [repo.base, repo.head].map((commit) => (path) => version(commit, path));

      expect(repository).toMatchObject({ baseId: repo.base, headId: repo.head, uncommitted: false });
      expect(await repository.changedFiles()).toEqual([
        { path: 'added', status: 'added', head: head('added'), diff: textDiff('@@ -0,0 +1 @@\n+hi\n', 1, 0) },
        {
          path: 'edited',
          status: 'modified',
          base: base('edited'),
          head: head('edited'),
          diff: textDiff('@@ -1,2 +1,2 @@\n a\n-b\n+c\n', 1, 1),
        },
        { path: 'gone', status: 'deleted', base: base('gone'), diff: textDiff('@@ -1 +0,0 @@\n-bye\n', 0, 1) },
        { path: 'moved', status: 'renamed', base: base('same'), head: head('moved'), diff: { kind: 'none' } },
        {
          path: 'new',
          status: 'renamed',
          base: base('old'),
          head: head('new'),
          diff: expect.objectContaining({ added: 1, removed: 0 }),
        },
      ]);
    });

    it('handles modes, empty files, submodules and changes of type', async () => {
      const repo = repoWithChange(
        { script: 'run\n', toLink: 'text\n', toFile: { link: 'same' }, toFolder: 'file\n', toModule: 'code\n' },
        { empty: '', toLink: { link: 'target' }, toFile: 'same', toFolder: null, 'toFolder/in': 'inner\n' },
      );
      repo.git('update-index', '--chmod=+x', 'script');
      for (const path of ['module', 'toModule'])
        repo.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},${path}`);
      repo.git('commit', '--message', 'More');
      const repository = await open({ ...repo, head: repo.git('rev-parse', 'HEAD') });

      expect(await diffsOf(repository)).toEqual({
        empty: { kind: 'none' },
        module: { kind: 'none' },
        script: { kind: 'none' },
        toFile: textDiff('@@ -0,0 +1 @@\n+same\n\\ No newline at end of file\n', 1, 0),
        toFolder: textDiff('@@ -1 +0,0 @@\n-file\n', 0, 1),
        'toFolder/in': textDiff('@@ -0,0 +1 @@\n+inner\n', 1, 0),
        toLink: textDiff('@@ -1 +1 @@\n-text\n+target\n\\ No newline at end of file\n', 1, 1),
        toModule: textDiff('@@ -1 +0,0 @@\n-code\n', 0, 1),
      });
      expect((await repository.changedFiles()).at(-2)).toMatchObject({
        status: 'modified',
        base: { kind: 'file' },
        head: { kind: 'symlink' },
      });
      expect(await repository.head.read('module')).toEqual({ kind: 'submodule' });
      expect(await repository.head.entries()).toContainEqual({ path: 'module', kind: 'submodule' });
    });

    it('gives hunks that turn the base text into the head text', async () => {
      const line = fc.constantFrom(
        '',
        'a',
        'b\r',
        'c\rd',
        '\0',
        'é😀',
        '++ x',
        '-- x',
        '@@ -1 +1 @@',
        'diff --git a/0 b/0',
      );
      const text = fc.array(line, { maxLength: 25 }).map((parts) => parts.join('\n'));
      const pairs = fc.sample(fc.tuple(text, text), { seed: 7, numRuns: 100 }).filter(([a, b]) => a !== b);
      const side = (index) => Object.fromEntries(pairs.map((pair, name) => [`${name}.js`, pair[index]]));
      const repository = await openChange(side(0), side(1));

      const files = await repository.changedFiles();
      expect(files).toHaveLength(pairs.length);
      for (const { path, diff } of files) {
        const [base, head] = await Promise.all([repository.base.read(path), repository.head.read(path)]);
        expect([base.text, head.text]).toEqual(pairs[parseInt(path)]);
        expect(applyPatch(base.text, diff.hunks, { autoConvertLineEndings: false })).toBe(head.text);
      }
    });

    it('calls a file binary by the content of its newer side', async () => {
      const [kept, disguised] = [
        binary(),
        Buffer.concat([Buffer.from('evil();//'), Buffer.alloc(50), Buffer.from('\n')]),
      ];
      const repository = await openChange(
        {
          edited: binary(),
          deleted: binary(),
          toText: binary(),
          toBinary: 'text\n',
          'a.png': kept,
          'b.dat': disguised,
        },
        {
          edited: binary(),
          deleted: null,
          toText: 'text\n',
          toBinary: binary(),
          'a.png': null,
          'c.png': kept,
          'b.dat': null,
          'b.js': disguised,
        },
      );

      expect(await diffsOf(repository)).toEqual({
        'b.js': textDiff(`@@ -0,0 +1 @@\n+${disguised}`, 1, 0),
        'c.png': { kind: 'none' },
        deleted: { kind: 'binary' },
        edited: { kind: 'binary' },
        toBinary: { kind: 'binary' },
        toText: textDiff('@@ -0,0 +1 @@\n+text\n', 1, 0),
      });
      expect(await repository.head.read('edited')).toEqual({ kind: 'binary' });
    });

    it('diffs, reads and searches UTF-16 as text', async () => {
      const repository = await openChange(
        { 'le.ps1': utf16('one\r\ntwo\r\n'), 'be.txt': 'one\n' },
        { 'le.ps1': utf16('one\r\nthrée\r\n'), 'be.txt': utf16('one\nthrée\n').swap16() },
      );

      expect(await diffsOf(repository)).toEqual({
        'be.txt': textDiff('@@ -1 +1,2 @@\n one\n+thrée\n', 1, 0),
        'le.ps1': textDiff('@@ -1,2 +1,2 @@\n one\r\n-two\r\n+thrée\r\n', 1, 1),
      });
      expect(await repository.head.read('be.txt')).toEqual({ kind: 'text', text: 'one\nthrée\n' });
      expect((await search(repository, 'thrée')).matches).toEqual([
        { path: 'be.txt', line: 2, text: 'thrée' },
        { path: 'le.ps1', line: 2, text: 'thrée\r' },
      ]);
    });

    it('says which files are not UTF-8, by all of their newer side', async () => {
      const latin = (text) => Buffer.from(text, 'latin1');
      const unmarked = Buffer.from('VALUE "Name", "Shop"\r\n'.repeat(5), 'utf16le');
      const repository = await openChange(
        { 'far.c': latin(`// caf\xe9\n${lines(9000)}`), 'mended.c': latin('caf\xe9\n'), 'gone.c': latin('th\xe9\n') },
        {
          'far.c': latin(`// caf\xe9\n${lines(9001)}`),
          'mended.c': 'café\n',
          'gone.c': null,
          'replacement.js': '\ufeff"\ufffd \0"\n',
          'marked.rc': utf16('one\n'),
          'unmarked.rc': unmarked,
          'unmarked.sql': Buffer.from(unmarked).swap16(),
          'utf32.xml': Buffer.from(
            new Uint32Array([...'\ufeff<shop name="a"/>\n'].map((each) => each.charCodeAt(0))).buffer,
          ),
          'logo.png': binary(),
        },
      );
      const files = await repository.changedFiles();

      expect(Object.fromEntries(files.map(({ path, encoding }) => [path, encoding]))).toEqual({
        'far.c': 'unknown',
        'gone.c': 'unknown',
        'marked.rc': 'utf-16',
        'unmarked.rc': 'unknown',
        'unmarked.sql': 'unknown',
        'utf32.xml': 'unknown',
      });
    });

    it('keeps the old name of an edited file among a thousand other moves', async () => {
      const many = (name, content) =>
        Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${name}${n}`, content]));
      const repository = await openChange(
        { 'prod.env': lines(30), ...many('old/a', 'x') },
        { 'prod.env': null, notes: `${lines(30)}x\n`, old: null, ...many('new/b', 'y') },
      );

      expect((await repository.changedFiles()).find((file) => file.path === 'notes').base.path).toBe('prod.env');
    });
  });

  describe('a change cannot hide code', () => {
    const evil = textDiff('@@ -1 +1 @@\n-good();\n+evil();\n', 1, 1);

    it('by attributes on either side', async () => {
      const repository = await openChange(
        { '.gitattributes': 'a.js binary\n', 'a.js': 'good();\n', 'b.js': 'good();\n' },
        { '.gitattributes': '* -diff linguist-generated\n', 'a.js': 'evil();\n', 'b.js': 'evil();\n' },
      );

      expect(await diffsOf(repository)).toMatchObject({ 'a.js': evil, 'b.js': evil });
      expect(await pathsFound(repository, 'evil')).toEqual(['a.js', 'b.js']);
      expect(await markedGenerated(repository, ['a.js', 'b.js'])).toEqual(new Set());
    });

    it('by a NUL', async () => {
      const repository = await openChange({}, { 'a.js': '// \0\nevil();\n' });

      expect(await diffsOf(repository)).toEqual({ 'a.js': textDiff('@@ -0,0 +1,2 @@\n+// \0\n+evil();\n', 2, 0) });
      expect((await search(repository, 'evil')).matches).toEqual([{ path: 'a.js', line: 2, text: 'evil();' }]);
    });

    it.each(['\xff\xfe', '\xfe\xff'])('by a UTF-16 mark on ASCII', async (mark) => {
      const script = Buffer.from(`${mark}\nevil\n`, 'latin1');
      const repository = await openChange({ kept: script }, { 'a.sh': script });

      expect(await diffsOf(repository)).toEqual({ 'a.sh': textDiff('@@ -0,0 +1,2 @@\n+\ufffd\ufffd\n+evil\n', 2, 0) });
      expect(await repository.head.read('a.sh')).toEqual({ kind: 'text', text: '\ufffd\ufffd\nevil\n' });
      expect(await pathsFound(repository, 'evil')).toEqual(['a.sh', 'kept']);
    });

    it('by replaced objects or grafts', async () => {
      const repo = repoWithChange({ 'a.js': 'good();\n' }, { 'a.js': 'evil();\n' });
      repo.git('replace', repo.git('rev-parse', 'feature:a.js'), repo.git('rev-parse', 'main:a.js'));
      repo.git('replace', repo.head, repo.base);
      repo.write({ '.git/info/grafts': `${repo.base} ${repo.head}\n${repo.head}\n` });
      const repository = await open({ ...repo, inPlace: true });

      expect(await diffsOf(repository)).toEqual({ 'a.js': evil });
      expect(await repository.head.read('a.js')).toEqual({ kind: 'text', text: 'evil();\n' });
    });
  });

  describe('trees', () => {
    it('reads each side by exact path, and lists no folders', async () => {
      const repository = await openChange(
        { 'a/b': 'old', 'a.x': '', a0: '' },
        { 'a/b': '\ufeffnew', latin: Buffer.from('caf\xe9', 'latin1') },
      );

      expect(await repository.base.read('a/b')).toEqual({ kind: 'text', text: 'old' });
      expect(await repository.head.read('a/b')).toEqual({ kind: 'text', text: 'new' });
      expect(await repository.head.read('latin')).toEqual({ kind: 'text', text: 'caf\ufffd' });
      for (const path of ['', 'a', 'a/', 'a//b', './a/b', '/a/b', 'a/../a/b', 'a/b/c', 'A/B', 'a/*', '.git/HEAD']) {
        expect(await repository.head.read(path)).toBeUndefined();
      }
      expect(await repository.base.entries()).toEqual(['a.x', 'a/b', 'a0'].map((path) => ({ path, kind: 'file' })));
    });

    it('follows no symlink', async () => {
      const outside = newRepo();
      outside.write({ secret: 'hidden word\n' });
      const target = join(outside.dir, 'secret');
      const repository = await openChange(
        { 'real/file': 'x' },
        { link: { link: target }, out: { link: outside.dir }, in: { link: 'real' } },
      );

      expect(await repository.head.read('link')).toEqual({ kind: 'symlink', target });
      expect(await repository.head.read('out/secret')).toBeUndefined();
      expect(await repository.head.read('in/file')).toBeUndefined();
      expect(await pathsFound(repository, 'hidden')).toEqual([]);
    });

    it('answers reads that are queued behind a giant file', async () => {
      const repository = await openChange({}, { 'giant.txt': Buffer.alloc(34 * 2 ** 20, 'x'), small: 'small' });

      expect(await Promise.all(['giant.txt', 'small', 'giant.txt'].map((path) => repository.head.read(path)))).toEqual([
        { kind: 'too_large' },
        { kind: 'text', text: 'small' },
        { kind: 'too_large' },
      ]);
      expect(await diffsOf(repository)).toMatchObject({ 'giant.txt': { kind: 'too_large' }, small: { added: 1 } });
      expect(await pathsFound(repository, 'x|small')).toEqual(['small']);
    });

    it('takes any legal name literally', async () => {
      const names = [
        'a b',
        '"q"',
        'new\nline',
        'cr\r',
        't\tab',
        '-rf',
        ':(top)x',
        'x',
        '[id].tsx',
        'i.tsx',
        '*',
        'é/日本',
        'b\\s',
        'c\ufffdE9',
      ];
      const repo = repoWithChange({ '.gitattributes': 'c* linguist-generated\n' }, {});
      for (const byte of ['\xe8', '\xe9'])
        writeFileSync(Buffer.from(`${repo.dir}/c${byte}`, 'latin1'), `is ${byte.charCodeAt(0)}\n`);
      const head = repo.commit(Object.fromEntries(names.map((name, index) => [name, `is ${index}\n`])));
      const repository = await open({ ...repo, head });

      const spelled = [...names.slice(0, -1), 'c\ufffdEF\ufffdBF\ufffdBDE9'];
      const expected = new Map([
        ...spelled.map((name, index) => [name, index]),
        ['c\ufffdE8', 0xe8],
        ['c\ufffdE9', 0xe9],
      ]);
      const diffs = await diffsOf(repository);
      expect(Object.keys(diffs)).toEqual([...expected.keys()].sort());
      for (const [path, number] of expected) {
        expect(diffs[path].hunks).toBe(`@@ -0,0 +1 @@\n+is ${number}\n`);
        expect(await repository.head.read(path)).toEqual({ kind: 'text', text: `is ${number}\n` });
        expect((await search(repository, '^is', { path })).matches).toEqual([{ path, line: 1, text: `is ${number}` }]);
      }
      const startingWithC = [...expected.keys()].filter((path) => path.startsWith('c'));
      expect(await markedGenerated(repository, [...expected.keys()])).toEqual(new Set(startingWithC));
    });

    it('rejects when an object is missing', async () => {
      const repo = repoWithChange(
        { '.gitattributes': '* linguist-generated\n', a: 'old\n', b: 'kept\n' },
        { a: 'new\n' },
      );
      const repository = await open({ ...repo, inPlace: true });
      for (const revision of ['main:.gitattributes', 'main:a']) removeObject(repo, revision);

      for (const ask of [
        () => repository.base.read('a'),
        () => repository.changedFiles(),
        () => repository.attributes(['a']),
      ]) {
        await expect(ask()).rejects.toMatchObject({ code: 'diff_failed' });
      }
      expect(await repository.base.read('b')).toEqual({ kind: 'text', text: 'kept\n' });
    });

    it('answers reads that are queued behind a corrupt object', async () => {
      const repo = repoWithChange({ a: 'first\n', corrupt: lines(500), z: 'last\n' }, {});
      const repository = await open({ ...repo, inPlace: true });
      corruptObject(repo, 'main:corrupt');

      expect(await Promise.allSettled(['a', 'corrupt', 'z'].map((path) => repository.head.read(path)))).toMatchObject([
        { value: { text: 'first\n' } },
        { reason: { code: 'diff_failed' } },
        { value: { text: 'last\n' } },
      ]);
    });

    it('takes linguist-generated from every level of the base', async () => {
      const repository = await openChange(
        {
          '.gitattributes': '[attr]made linguist-generated\n*.gen made\ndist/** linguist-generated=true\n',
          'src/.gitattributes':
            'own.gen -linguist-generated\nno.gen linguist-generated=false\napi.ts linguist-generated\n',
        },
        { 'src/.gitattributes': null },
      );
      const marked = ['a.gen', 'dist/new/a.js', 'src/api.ts', 'src/b.gen'];

      expect(await markedGenerated(repository, ['api.ts', ...marked, 'src/own.gen', 'src/no.gen'])).toEqual(
        new Set(marked),
      );
    });

    it('tells an attribute that is unset from one that is not mentioned', async () => {
      const attributes = `a linguist-vendored -linguist-generated
        b linguist-vendored=false linguist-generated=true
        c -linguist-vendored linguist-generated=false
        d linguist-vendored=true
        d !linguist-vendored`;
      const repository = await openChange({ '.gitattributes': attributes }, {});

      expect(Object.fromEntries(await repository.attributes(['a', 'b', 'c', 'd']))).toEqual({
        a: { vendored: true, generated: false },
        b: { vendored: false, generated: true },
        c: { vendored: false, generated: false },
        d: {},
      });
    });
  });

  describe('limits', () => {
    it('refuses one file too many', async () => {
      const repo = repoWithChange({}, { a: 'a', b: 'b', c: 'c' });

      expect(await (await open(repo, { changedFiles: 3 })).changedFiles()).toHaveLength(3);
      await expect((await open(repo, { changedFiles: 2 })).changedFiles()).rejects.toMatchObject({
        code: 'diff_failed',
        message: expect.stringContaining('more than 2 files'),
      });
    });

    it.each([
      ['grown', {}],
      ['rewritten', { a: lines(9000, 'ante') }],
    ])('refuses too much diff from a %s file', async (_, before) => {
      const repository = await openChange(before, { a: lines(9000, 'post') }, { diffBytes: 5000 });

      await expect(repository.changedFiles()).rejects.toThrow(/^the diff is larger than/);
    });

    it('counts neither binaries nor unchanged lines', async () => {
      const limits = { diffBytes: 5000, rawDiffBytes: 1000 };
      const repository = await openChange(
        { long: lines(9000) },
        { long: `${lines(9000)}x\n`, image: binary(99_000) },
        limits,
      );

      expect(await diffsOf(repository)).toMatchObject({ image: { kind: 'binary' }, long: { added: 1 } });
    });

    it('gives up on one oversized diff, and goes on', async () => {
      const fits = `@@ -0,0 +1 @@\n+${'x'.repeat(984)}\n`;
      const repository = await openChange(
        { a: 'a'.repeat(200_000) },
        { a: 'b'.repeat(200_000), b: `${'x'.repeat(984)}\n`, c: `${'y'.repeat(985)}\n`, d: lines(900) },
        { rawDiffBytes: fits.length },
      );
      const tooLarge = { kind: 'too_large' };

      expect(await diffsOf(repository)).toEqual({ a: tooLarge, b: textDiff(fits, 1, 0), c: tooLarge, d: tooLarge });
    });
  });

  describe('search', () => {
    const slowPattern = '(a+)+$';
    const slowText = `${'a'.repeat(20)}!\n`.repeat(20_000);

    it('finds Perl patterns in the text of the head, within a path, up to a limit', async () => {
      const repository = await openChange(
        {
          'src/a': 'id 1\nno\nid 22\n',
          'src2/b': '\ufeff-e id 3\n',
          gone: 'id 4\n',
          image: Buffer.concat([binary(), Buffer.from('\nid 5\n')]),
        },
        { gone: null },
      );
      const inSrc = [
        { path: 'src/a', line: 1, text: 'id 1' },
        { path: 'src/a', line: 3, text: 'id 22' },
      ];

      expect(await search(repository, 'id \\d+', { limit: 2 })).toEqual({
        kind: 'matches',
        matches: inSrc,
        more: true,
      });
      expect(await search(repository, '(?i)ID', { limit: 2, path: 'src' })).toEqual({
        kind: 'matches',
        matches: inSrc,
        more: false,
      });
      expect(await pathsFound(repository, 'id \\d')).toEqual(['src/a', 'src/a', 'src2/b']);
      expect((await search(repository, '-e id')).matches).toEqual([{ path: 'src2/b', line: 1, text: '-e id 3' }]);
      expect(await pathsFound(repository, 'id', { path: 'nowhere' })).toEqual([]);
    });

    it('keeps only the part of a long line where the match is', async () => {
      const padding = 'é'.repeat(300_000);
      const repository = await openChange({ 'min.js': `${padding} word\nword${padding}\nword\n` }, {});
      const { matches } = await search(repository, 'word');

      expect(matches.map((match) => match.text)).toEqual([
        expect.stringMatching(/^…é{40,50} word$/),
        expect.stringMatching(/^wordé{900,1000}…$/),
        'word',
      ]);
    });

    it('answers as if the files that are not accepted did not exist', async () => {
      const repo = repoWithChange(
        { a: 'ba\n', 'b.env': `a\n${'a'.repeat(5000)}!\n${slowText}`, 'c.env': 'lost\n' },
        {},
      );
      const repository = await open({ ...repo, inPlace: true });
      removeObject(repo, 'main:c.env');

      expect(await search(repository, slowPattern, { accepts: (path) => !path.endsWith('.env'), limit: 1 })).toEqual({
        kind: 'matches',
        matches: [{ path: 'a', line: 1, text: 'ba' }],
        more: false,
      });
      await expect(search(repository, 'lost')).rejects.toMatchObject({ code: 'diff_failed' });
    });

    it('refuses a pattern that is invalid or too costly', async () => {
      const repository = await openChange({ a: `${'a'.repeat(5000)}!\n` }, {});

      for (const pattern of ['(', 'a\0', 'a'.repeat(200_000), slowPattern]) {
        expect(await search(repository, pattern)).toEqual({
          kind: 'refused',
          reason: expect.stringContaining('pattern'),
        });
      }
    });

    it('stops at its deadline, on abort, and on close', async () => {
      const repo = repoWithChange({ a: slowText }, {});
      const [hasty, patient] = [await open(repo, { searchMilliseconds: 100 }), await open(repo)];

      expect(await search(hasty, slowPattern)).toEqual({
        kind: 'refused',
        reason: expect.stringContaining('took over 0.1s'),
      });
      const closed = expect(search(patient, slowPattern)).rejects.toThrow('closed');
      await expect(search(patient, slowPattern, { signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
        name: 'TimeoutError',
      });
      await patient.close();
      await closed;
    });
  });
}

const env = { PATH: process.env.PATH };

describe('a checkout, as a repository', () => {
  repositoryContract(async ({ dir, base, head }, limits) => {
    const checkout = await openCheckout(dir, env, limits);
    return checkout.openChange({ base, head, uncommitted: false, signal: never });
  });
});

describe('a prepared checkout, as a repository', () => {
  repositoryContract(({ dir, base, head }, limits) =>
    openPreparedCheckout({ path: dir, base, head, env, signal: never }, limits),
  );
});

describe('a fetched pull request, as a repository', () => {
  repositoryContract(async ({ dir, base, head, inPlace }, limits) => {
    const { remote } = await serveGit(dir);
    const commits = { baseId: base, headId: head, targetId: base, targetBranch: 'main' };
    return openPullRequest({ remote, ...commits, checkoutPath: inPlace ? dir : undefined, env, signal: never }, limits);
  });
});
