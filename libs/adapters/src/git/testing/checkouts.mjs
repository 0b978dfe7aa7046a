import { lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { repoAt } from '@pragent/testing/git-repo';
import { tempDir } from '@pragent/testing/temp-dir';

export const failure = (code, words) => ({ name: 'ReviewError', code, message: expect.stringMatching(words) });

export const hunksOf = async (repository) =>
  Object.fromEntries((await repository.changedFiles()).map((file) => [file.path, file.diff.hunks]));

export function clone(origin, ...options) {
  origin.git('config', 'uploadpack.allowFilter', 'true');
  const copy = repoAt(tempDir());
  copy.git('clone', '--quiet', '--template=', ...options, `file://${origin.dir}`, '.');
  return copy;
}

export const contentsOf = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [path, entry.isFile() && readFileSync(path, 'base64')];
  });

/** Also shows a file that was only touched, or made and removed again. */
export const stateOf = (dir) => contentsOf(dir).map(([path, content]) => [path, content, lstatSync(path).mtimeMs]);

/** A PATH whose `git` runs `script` before the real one. */
export function wrappedGit(script) {
  const bin = tempDir();
  writeFileSync(join(bin, 'git'), `#!/bin/sh\nPATH='${process.env.PATH}'\n${script}\nexec git "$@"\n`, { mode: 0o755 });
  return { PATH: bin };
}

/** Git then takes every repository that it comes upon for another user's. */
export const asAnotherUser = () => wrappedGit('export GIT_TEST_ASSUME_DIFFERENT_OWNER=1');
