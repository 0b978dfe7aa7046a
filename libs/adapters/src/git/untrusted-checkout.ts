import { mkdir, readFile, realpath, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { configFor, type ObjectStore, type PrivateDirectory } from './private-directory';

/** A repository found from its files alone. Git never opens it, so its owner and its configuration do not matter. */
export interface UntrustedCheckout extends ObjectStore {
  /** The top of the work tree. A bare repository has none. */
  readonly root?: string;
  readonly gitDir: string;
}

const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? false;

const textOf = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');

async function repositoryAt(gitDir: string): Promise<UntrustedCheckout | undefined> {
  const commonDir = resolve(gitDir, (await textOf(join(gitDir, 'commondir'))).trimEnd());
  if (!(await isFolder(join(commonDir, 'objects')))) return undefined;
  const sha256 = /^\s*objectformat\s*=\s*"?sha256/im.test(await textOf(join(commonDir, 'config')));
  return { gitDir, commonDir, format: sha256 ? 'sha256' : 'sha1' };
}

/** The work tree whose top is the real path `root`. */
async function workTreeAt(root: string): Promise<UntrustedCheckout | undefined> {
  const linkedTo = /^gitdir: (.+?)\r?\n?$/s.exec(await textOf(join(root, '.git')))?.[1];
  const repository = await repositoryAt(resolve(root, linkedTo ?? '.git'));
  return repository && { ...repository, root };
}

/** The work tree that holds `path`, or the bare repository `NAME.git` that it is. */
export async function findCheckout(path: string): Promise<UntrustedCheckout | undefined> {
  let folder = await realpath(path).catch(() => undefined);
  if (folder === undefined) return undefined;
  // The name is required because a change can dress up any folder of a work tree as a repository.
  let found = (await workTreeAt(folder)) ?? (folder.endsWith('.git') ? await repositoryAt(folder) : undefined);
  while (!found && folder !== dirname(folder)) {
    folder = dirname(folder);
    found = await workTreeAt(folder);
  }
  return found;
}

/** The id that HEAD names. Git reads the checkout's refs, in whichever format, under a configuration of ours. */
export async function readHead(
  { gitDir, commonDir, format }: UntrustedCheckout,
  directory: PrivateDirectory,
  signal: AbortSignal,
): Promise<string> {
  const view = join(directory.path, 'checkout-refs');
  const storage = (await isFolder(join(commonDir, 'reftable'))) ? '[extensions]\nrefStorage = reftable\n' : '';
  await mkdir(join(view, 'objects'), { recursive: true });
  await Promise.all([
    writeFile(join(view, 'config'), configFor(format) + storage),
    ...['refs', 'packed-refs', 'reftable'].map((name) => symlink(join(commonDir, name), join(view, name))),
  ]);
  const env = { GIT_DIR: gitDir, GIT_COMMON_DIR: view };
  return directory.git.text(['rev-parse', '--verify', 'HEAD'], { env, signal });
}
