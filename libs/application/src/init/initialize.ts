import {
  CONFIG_PATHS,
  parseProfile,
  PROFILE_PATH,
  readConfig,
  readProfileText,
  showPath,
  usageError,
  type Profile,
  type ProfileEnricher,
  type Tree,
} from '@pragent/domain';
import { policyOf, type OrgPolicy } from '../policy/policy';
import type { Clone } from '../runtime/ports';
import { warnerOf, type Runtime } from '../runtime/runtime';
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

async function profileToRefresh(
  clone: Clone,
  files: Pick<Tree, 'read'>,
  refresh: boolean,
): Promise<string | undefined> {
  // A link in the place of the folder or the profile is refused, so that nothing is written through one.
  if (clone.stat(FOLDER)?.isDirectory() === false) {
    throw usageError(`${FOLDER} must be an ordinary folder, not a link or a file; replace or remove it`);
  }
  const text = await readProfileText(files);
  if (text === undefined || refresh) return text;
  throw usageError(`${PROFILE_PATH} exists; pass --refresh to update it and keep your edits`);
}

/** Whatever can refuse does so before the model is paid, and nothing is written before the end. */
export async function initialize(request: InitRequest, runtime: Runtime): Promise<InitOutcome> {
  const { path, refresh, useModel, org, enrichers } = request;
  const { ports, operator, signal, version } = runtime;
  const [clone, checkout] = await Promise.all([ports.init.openClone(path), ports.repositories.openCheckout(path)]);
  const { root } = checkout;
  if (!clone.hasWorkTree) throw usageError(`${showPath(root)} has no work tree; run pragent init in a clone`);
  const files = ports.disk.workTree(root);
  const before = await profileToRefresh(clone, files, refresh);
  const earlier = before === undefined ? undefined : { profile: parseProfile(before), written: readWritten(before) };
  const layered = useModel ? policyOf(operator, org, await readConfig(files)) : undefined;

  const repository = await checkout.openChange({ uncommitted: true, signal });
  try {
    const [repo, remoteUrl] = await Promise.all([filesOf(repository.head), clone.remoteUrl()]);
    const forge = ports.forges.locateRepository({ remoteUrl })?.type;
    const sizeOf = (file: string) => clone.stat(file)?.size ?? TYPICAL_BYTES;
    const context = { ...ports.init, forges: ports.forges.all, forge, sizeOf, warn: warnerOf(runtime) };
    const facts = await scan(repo, context);
    const known = await enriched(scanned(facts), enrichers, { root, paths: repo.paths }, runtime);
    const { note: modelNote, ...found } = layered
      ? await described(known, { scan: facts, repository, layered, earlier }, runtime)
      : { ...known, note: undefined };
    const recipe = await recipeFor(repo, context);

    const now = new Date(ports.clock.now()).toISOString();
    const stamp = { generated_at: now.replace(/\.\d+/, ''), generator: `pragent ${version}` };
    // Read again, since someone may have edited it while the model ran.
    const text = profileText(found, stamp, await profileToRefresh(clone, files, refresh));
    const profile = parseProfile(text);
    signal.throwIfAborted();
    await clone.replace(PROFILE_PATH, text);
    const starterConfig = CONFIG_PATHS.some((config) => clone.stat(config)) ? undefined : STARTER_PATH;
    if (starterConfig) await clone.create(starterConfig, STARTER_CONFIG);
    if (await clone.isIgnored(PROFILE_PATH)) {
      context.warn(`git ignores ${PROFILE_PATH}, so CI would not get it; add it with git add --force`);
    }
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
