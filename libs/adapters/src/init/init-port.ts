import { randomUUID } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import type { Clone, InitPort } from '@pragent/application';
import { unlessThrown, usageError, type Environment } from '@pragent/domain';
import { exampleRecipe } from '../forge';
import { onGitError } from '../git/git-process';
import { locateRepository } from '../git/local-repository';

export const initPort = (env: Environment): InitPort => ({
  openClone: (folder) => openClone(folder, env),
  exampleRecipe,
  withinTime,
});

const cannotWrite = (path: string) => (cause: unknown) => {
  const { code = 'unknown error' } = cause as NodeJS.ErrnoException;
  throw usageError(`cannot write ${path} (${code}); check that it can be a file, and the permissions`, { cause });
};

async function openClone(folder: string, env: Environment): Promise<Clone> {
  const { root, hasWorkTree, git } = await locateRepository(folder, env);
  const ask = (...args: string[]) => git.text(args).catch(onGitError(() => undefined));
  return {
    hasWorkTree,
    // This prints the address, and connects to nothing.
    remoteUrl: () => ask('ls-remote', '--get-url'),
    isIgnored: async (path) => Boolean(await ask('check-ignore', join(root, path))),
    stat: (path) => unlessThrown(() => lstatSync(join(root, path))),
    create: (path, text) => writeFile(join(root, path), text, { flag: 'wx' }).catch(cannotWrite(path)),
    async replace(path, text) {
      const draft = join(root, `${path}.${randomUUID()}`);
      await mkdir(dirname(draft), { recursive: true })
        .then(() => writeFile(draft, text, { flag: 'wx' }))
        .then(() => rename(draft, join(root, path)))
        .catch(cannotWrite(path))
        .finally(() => rm(draft, { force: true }));
    },
  };
}

/** Only a script's timeout can stop a regular expression that backtracks without end. */
function withinTime<Result>(timeout: number, work: () => Result): Result | undefined {
  try {
    return runInNewContext('work()', { work }, { timeout }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return undefined;
  }
}
