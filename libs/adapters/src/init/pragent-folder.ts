import { randomUUID } from 'node:crypto';
import { lstat, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONFIG_PATHS, PROFILE_PATH, readProfileText, ReviewError } from '@pragent/domain';
import { workTree } from '../git/work-tree';

const FOLDER = '.pragent';
export const STARTER_PATH = `${FOLDER}/config.yml`;

const STARTER_CONFIG = `# Every key is optional. The values below are the defaults; pragent doctor prints those in force.
version: 1

# max_cost_usd: 5 # the most that one review may spend
# max_comments: 10 # suggestions shown; blockers are never capped
# language: en
# comment:
#   inline: blocking # or none, or all
# skills:
#   required: [] # these run on every change, such as [security]
#   disabled: []
`;

const statsOf = (path: string) => lstat(path).catch(() => undefined);

/** Refuses a link in the place of the folder or the profile, so that nothing is written through one. */
export async function existingProfile(root: string): Promise<string | undefined> {
  if ((await statsOf(join(root, FOLDER)))?.isDirectory() === false) {
    throw new ReviewError('usage', `${FOLDER} must be an ordinary folder, not a link or a file; replace or remove it`);
  }
  return readProfileText(workTree(root));
}

const cannotWrite = (path: string) => (cause: unknown) => {
  const { code = 'unknown error' } = cause as NodeJS.ErrnoException;
  throw new ReviewError('usage', `cannot write ${path} (${code}); check that it can be a file, and the permissions`, {
    cause,
  });
};

/** By renaming, so that a full disk leaves the old profile whole. */
export async function writeProfile(root: string, text: string): Promise<void> {
  const draft = join(root, `${PROFILE_PATH}.${randomUUID()}`);
  await mkdir(join(root, FOLDER), { recursive: true })
    .then(() => writeFile(draft, text, { flag: 'wx' }))
    .then(() => rename(draft, join(root, PROFILE_PATH)))
    .catch(cannotWrite(PROFILE_PATH))
    .finally(() => rm(draft, { force: true }));
}

/** Whether it had to write one. */
export async function ensureConfig(root: string): Promise<boolean> {
  const existing = await Promise.all(CONFIG_PATHS.map((path) => statsOf(join(root, path))));
  if (existing.some(Boolean)) return false;
  await writeFile(join(root, STARTER_PATH), STARTER_CONFIG, { flag: 'wx' }).catch(cannotWrite(STARTER_PATH));
  return true;
}
