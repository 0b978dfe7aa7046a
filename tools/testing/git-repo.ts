import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempDir } from './temp-dir';

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  // Else each commit and fetch starts a second process.
  GIT_CONFIG_PARAMETERS: "'maintenance.auto=false'",
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

/** A shell starts a process for much less than Jest's large worker does. */
const COMMIT = 'git add --all --force && git commit --quiet --allow-empty --message Change && exec git rev-parse HEAD';

/** Drives an existing folder. In `files`, `null` deletes and `{ link }` makes a symlink. */
export function repoAt(dir) {
  const run = (program, args) =>
    execFileSync(program, args, { cwd: dir, env: GIT_ENV, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 }).trim();
  const git = (...args) => run('git', args);

  function write(files) {
    for (const [path, content] of Object.entries(files)) {
      const target = join(dir, path);
      rmSync(target, { force: true, recursive: true });
      if (content === null) continue;
      mkdirSync(dirname(target), { recursive: true });
      if (typeof content.link === 'string') symlinkSync(content.link, target);
      else writeFileSync(target, content);
    }
  }

  function commit(files = {}) {
    write(files);
    return run('sh', ['-c', COMMIT]);
  }

  return { dir, git, write, commit };
}

function initialized(initArgs) {
  const repo = repoAt(tempDir());
  repo.git('init', '--quiet', '--template=', '--initial-branch=main', ...initArgs);
  return repo;
}

/** It costs less than a start of git. */
export function copyOf(original) {
  const repo = repoAt(tempDir());
  cpSync(original.dir, repo.dir, { recursive: true });
  return { ...original, ...repo };
}

let empty;

export const newRepo = (...initArgs) =>
  initArgs.length > 0 ? initialized(initArgs) : copyOf((empty ??= initialized([])));

/** `main` holds `before`; the checked-out branch `feature` applies `change` to it. */
export function repoWithChange(before, change) {
  const repo = newRepo();
  const base = repo.commit(before);
  // As `git checkout -b feature`.
  repo.write({ '.git/refs/heads/feature': `${base}\n`, '.git/HEAD': 'ref: refs/heads/feature\n' });
  return { ...repo, base, head: repo.commit(change) };
}

export const looseObject = (repo, revision) =>
  join(repo.dir, '.git/objects', repo.git('rev-parse', revision).replace(/^../, '$&/'));

/** Cuts off the object's end, so that git finds out only after it has announced the object. */
export function corruptObject(repo, revision) {
  const path = looseObject(repo, revision);
  const bytes = readFileSync(path);
  rmSync(path);
  writeFileSync(path, bytes.subarray(0, -20));
}
