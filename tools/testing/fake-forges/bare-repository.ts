import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

export const memoized = (compute) => {
  const known = new Map();
  return (...args) => {
    const key = JSON.stringify(args);
    if (!known.has(key)) known.set(key, compute(...args));
    return known.get(key);
  };
};

/** Keeps its refs and what it has worked out in memory, so that most requests start no process. */
export function bareRepository(dir) {
  const run = (args, input) =>
    spawnSync('git', ['--git-dir', dir, ...args], { env: GIT_ENV, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  function git(args, input) {
    const { status, stdout, stderr } = run(args, input);
    if (status !== 0) throw new Error(`git ${args.join(' ')}: ${stderr}`);
    return stdout;
  }
  function write(path, text) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  write('HEAD', 'ref: refs/heads/main\n');
  write('config', '[core]\nbare = true\n');
  for (const folder of ['objects', 'refs']) mkdirSync(join(dir, folder));

  const refs = new Map();
  const parentsOf = new Map();

  /** In `files`, `null` deletes. */
  function commit(ref, parent, files) {
    const data = (content) => [`data ${Buffer.byteLength(content)}\n`, content, '\n'];
    const quoted = (path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
    const stream = [
      `commit ${ref}\nmark :1\ncommitter Test <test@example.com> ${1_700_000_000 + parentsOf.size} +0000\n`,
      ...data('Change'),
      parent ? `from ${parent}\n` : '',
      ...Object.entries(files).flatMap(([path, content]) =>
        content === null ? [`D ${quoted(path)}\n`] : [`M 100644 inline ${quoted(path)}\n`, ...data(content)],
      ),
      '\nget-mark :1\n',
    ];
    const id = git(
      ['fast-import', '--quiet', '--force'],
      Buffer.concat(stream.map((part) => Buffer.from(part))),
    ).trim();
    refs.set(ref, id);
    parentsOf.set(id, parent ? [parent] : []);
    return id;
  }

  /** `undefined` deletes the ref. */
  function setRef(ref, id) {
    if (id) write(ref, `${id}\n`);
    else rmSync(join(dir, ref), { force: true });
    refs.set(ref, id);
  }

  /** After someone else has written to the repository. */
  function reload() {
    const rows = (...args) =>
      git(args)
        .split('\n')
        .filter(Boolean)
        .map((row) => row.split(' '));
    refs.clear();
    for (const [ref, id] of rows('for-each-ref', '--format=%(refname) %(objectname)')) refs.set(ref, id);
    for (const [id, ...parents] of rows('rev-list', '--all', '--parents')) parentsOf.set(id, parents);
  }

  function merge(ref, target, head, style = 'merge') {
    const tree = git(['merge-tree', '--write-tree', target, head]).trim();
    const parents = style === 'merge' ? [target, head] : [target];
    const id = git(['commit-tree', '-m', 'Merge', ...parents.flatMap((parent) => ['-p', parent]), tree]).trim();
    parentsOf.set(id, parents);
    setRef(ref, id);
    return id;
  }

  const changedFiles = memoized((base, head) =>
    [
      ...git(['diff', '--name-status', '-z', '-M', base, head]).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0|\w\0([^\0]+)\0/g),
    ].map(([, from, to, same]) => ({ basePath: from ?? same, path: to ?? same })),
  );

  return {
    commit,
    merge,
    setRef,
    reload,
    changedFiles,
    /** The names and commits of the refs that start so, in git's order. */
    refsFrom: (prefix) => [...refs].filter(([ref, id]) => id && ref.startsWith(prefix)).sort(),
    /** `{ mode, bytes }` of what a commit has at a path, or `undefined`. A folder's mode is 040000. */
    entryAt: memoized((id, path) => {
      const [mode, type, object] = git(['ls-tree', '-z', id, '--', path]).split(/[ \t]/);
      const read = () =>
        spawnSync('git', ['--git-dir', dir, 'cat-file', 'blob', object], { env: GIT_ENV, maxBuffer: 2 ** 28 });
      return mode ? { mode, bytes: type === 'blob' ? read().stdout : undefined } : undefined;
    }),
    at: (ref) => refs.get(ref),
    tip: (branch) => refs.get(`refs/heads/${branch}`),
    /** Those that `head` has and `base` lacks, the newest first. */
    commitsBetween: memoized((base, head) =>
      [...git(['log', '-z', '--format=%H%n%B', `${base}..${head}`]).matchAll(/(\w+)\n([^\0]*)\0/g)].map(
        ([, id, message]) => ({ id, message, parents: parentsOf.get(id) }),
      ),
    ),
    /** `undefined` for an unknown commit. */
    parents: (id) => parentsOf.get(id),
    mergeBase: memoized((a, b) =>
      parentsOf.get(b)?.includes(a) ? a : run(['merge-base', a, b]).stdout.trim() || undefined,
    ),
    /** The file's old name, and each line of its diff as `{ hunk, base, head }`. `undefined` if it is unchanged. */
    diffOf: memoized((base, head, path) => {
      const file = changedFiles(base, head).find((changed) => changed.path === path);
      return file && { ...file, lines: numberLines(git(['diff', '-M', base, head, '--', file.basePath, path])) };
    }),
  };
}

function numberLines(patch) {
  const hunks = patch.split(/^(?=@@ )/m).slice(1);
  return hunks.flatMap((text, hunk) => {
    const [header, ...rows] = text.split('\n');
    let [base, head] = /-(\d+)\S* \+(\d+)/.exec(header).slice(1).map(Number);
    return rows
      .filter((row) => /^[-+ ]/.test(row))
      .map(([sign]) => ({ hunk, base: sign === '+' ? undefined : base++, head: sign === '-' ? undefined : head++ }));
  });
}
