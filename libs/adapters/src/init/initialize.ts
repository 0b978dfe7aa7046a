import { randomUUID } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { lstat, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { policyOf, warnerOf, type OrgPolicy, type Runtime } from '@pragent/application';
import {
  CONFIG_PATHS,
  parseProfile,
  PROFILE_PATH,
  readConfig,
  readProfileText,
  showPath,
  unlessThrown,
  usageError,
  type Profile,
  type ProfileEnricher,
} from '@pragent/domain';
import { locateRepository as locateOnForge, type ForgeType } from '../forge';
import { openCheckout } from '../git/checkout';
import { onGitError, type Git } from '../git/git-process';
import { locateRepository } from '../git/local-repository';
import { workTree } from '../git/work-tree';
import { profileText } from './profile-text';
import { recipeFor, type Recipe } from './recipes';
import { readWritten } from './refresh/facts';
import { scan } from './scan';
import { filesOf } from './scan/repo-files';
import { described, enriched, scanned } from './sources';

/** For a file that a sparse checkout leaves out. */
const TYPICAL_BYTES = 4000;

export interface InitRequest {
  readonly path: string;
  readonly refresh: boolean;
  readonly useModel: boolean;
  readonly org: OrgPolicy | undefined;
  readonly enrichers: readonly ProfileEnricher[];
}

export interface InitOutcome {
  readonly profile: Profile;
  readonly wasRefreshed: boolean;
  /** Set when there was no config. */
  readonly starterConfig?: string;
  /** What the model did, unless it failed or was not to be used. */
  readonly modelNote?: string;
  readonly recipe: Recipe;
}

async function forgeOf(git: Git, { env }: Runtime): Promise<ForgeType | undefined> {
  // Prints the address of the branch's remote, else origin's, and connects to nothing.
  const remoteUrl = await git.text(['ls-remote', '--get-url']).catch(onGitError(() => undefined));
  return locateOnForge({ env, remoteUrl })?.type;
}

async function warnIfIgnored(git: Git, root: string, runtime: Runtime): Promise<void> {
  const isIgnored = await git.text(['check-ignore', join(root, PROFILE_PATH)]).catch(onGitError(() => ''));
  if (isIgnored) warnerOf(runtime)(`git ignores ${PROFILE_PATH}, so CI would not get it; add it with git add --force`);
}

async function profileToRefresh(root: string, refresh: boolean): Promise<string | undefined> {
  const text = await existingProfile(root);
  if (text === undefined || refresh) return text;
  throw usageError(`${PROFILE_PATH} exists; pass --refresh to update it and keep your edits`);
}

/** Whatever can refuse does so before the model is paid, and nothing is written before the end. */
export async function initialize(request: InitRequest, runtime: Runtime): Promise<InitOutcome> {
  const { path, refresh, useModel, org, enrichers } = request;
  const { operator, env, signal, version } = runtime;
  const [{ root, hasWorkTree, git }, checkout] = await Promise.all([
    locateRepository(path, env),
    openCheckout(path, env),
  ]);
  if (!hasWorkTree) throw usageError(`${showPath(root)} has no work tree; run pragent init in a clone`);
  const before = await profileToRefresh(root, refresh);
  const earlier = before === undefined ? undefined : { profile: parseProfile(before), written: readWritten(before) };
  const layered = useModel ? policyOf(operator, org, await readConfig(workTree(root))) : undefined;

  const repository = await checkout.openChange({ uncommitted: true, signal });
  try {
    const [repo, forge] = await Promise.all([filesOf(repository.head), forgeOf(git, runtime)]);
    const sizeOf = (file: string) => unlessThrown(() => lstatSync(join(root, file)).size) ?? TYPICAL_BYTES;
    const facts = await scan(repo, { forge, sizeOf, warn: warnerOf(runtime) });
    const known = await enriched(scanned(facts), enrichers, { root, paths: repo.paths }, runtime);
    const { note: modelNote, ...found } = layered
      ? await described(known, { scan: facts, repository, layered, earlier }, runtime)
      : { ...known, note: undefined };
    const recipe = await recipeFor(repo, forge);

    const stamp = { generated_at: new Date().toISOString().replace(/\.\d+/, ''), generator: `pragent ${version}` };
    // Read again, since someone may have edited it while the model ran.
    const text = profileText(found, stamp, await profileToRefresh(root, refresh));
    const profile = parseProfile(text);
    signal.throwIfAborted();
    await writeProfile(root, text);
    const starterConfig = (await ensureConfig(root)) ? STARTER_PATH : undefined;
    await warnIfIgnored(git, root, runtime);
    return { profile, wasRefreshed: before !== undefined, starterConfig, modelNote, recipe };
  } finally {
    await repository.close();
  }
}

const FOLDER = '.pragent';
const STARTER_PATH = `${FOLDER}/config.yml`;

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
async function existingProfile(root: string): Promise<string | undefined> {
  if ((await statsOf(join(root, FOLDER)))?.isDirectory() === false) {
    throw usageError(`${FOLDER} must be an ordinary folder, not a link or a file; replace or remove it`);
  }
  return readProfileText(workTree(root));
}

const cannotWrite = (path: string) => (cause: unknown) => {
  const { code = 'unknown error' } = cause as NodeJS.ErrnoException;
  throw usageError(`cannot write ${path} (${code}); check that it can be a file, and the permissions`, {
    cause,
  });
};

/** By renaming, so that a full disk leaves the old profile whole. */
async function writeProfile(root: string, text: string): Promise<void> {
  const draft = join(root, `${PROFILE_PATH}.${randomUUID()}`);
  await mkdir(join(root, FOLDER), { recursive: true })
    .then(() => writeFile(draft, text, { flag: 'wx' }))
    .then(() => rename(draft, join(root, PROFILE_PATH)))
    .catch(cannotWrite(PROFILE_PATH))
    .finally(() => rm(draft, { force: true }));
}

/** Whether it had to write one. */
async function ensureConfig(root: string): Promise<boolean> {
  const existing = await Promise.all(CONFIG_PATHS.map((path) => statsOf(join(root, path))));
  if (existing.some(Boolean)) return false;
  await writeFile(join(root, STARTER_PATH), STARTER_CONFIG, { flag: 'wx' }).catch(cannotWrite(STARTER_PATH));
  return true;
}
