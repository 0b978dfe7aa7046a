import { execFile } from 'node:child_process';
import { chmodSync, existsSync, lstatSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

/** The conda-forge package that holds each program. */
const PACKAGES = {
  gitea: 'gitea',
  'redis-server': 'redis-server',
};

export const isRoot = process.getuid() === 0;

/** Root runs services as another user, who may not be let into root's home or its TMPDIR. */
export const reachableTmp = isRoot ? '/tmp' : tmpdir();

const CACHE = join(reachableTmp, `pragent-programs-${process.getuid()}`);

const cached = (name) => join(CACHE, name, 'bin', name);

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

export const canProvide = (name) => Boolean(onPath(name) || existsSync(cached(name)) || onPath('micromamba'));

/** The program's path: on PATH, else in the cache, where the first call installs it. */
export async function provideProgram(name) {
  const found = onPath(name);
  if (found) return found;

  mkdirSync(CACHE, { recursive: true });
  if (lstatSync(CACHE).uid !== process.getuid()) throw new Error(`${CACHE} belongs to another user. Remove it.`);
  chmodSync(CACHE, 0o755);
  if (!existsSync(cached(name))) await install(name);
  return cached(name);
}

/** Each run installs into a folder of its own and then links it, so that none sees half of another's work. */
async function install(name) {
  console.error(`Installing ${name} from conda-forge into ${CACHE}…`);
  const folder = mkdtempSync(join(CACHE, `${name}-`));
  const prefix = join(folder, 'env');
  chmodSync(folder, 0o755);
  try {
    const channel = ['--override-channels', '-c', 'conda-forge'];
    await promisify(execFile)('micromamba', ['create', '-y', '-q', '-p', prefix, ...channel, PACKAGES[name]]);
    // A cleaner of temporary files may have left the link and taken the program.
    if (!existsSync(cached(name))) rmSync(join(CACHE, name), { force: true });
    symlinkSync(prefix, join(CACHE, name));
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    if (!existsSync(cached(name))) throw error;
  }
}
