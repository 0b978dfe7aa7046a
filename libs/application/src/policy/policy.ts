import {
  FileError,
  layerPolicy,
  parseOrgPolicy,
  profileWarning,
  readConfig,
  usageError,
  type Files,
  type Layer,
  type LayeredPolicy,
  type Profile,
} from '@pragent/domain';
import type { Operator } from '../runtime/operator';
import type { Runtime } from '../runtime/runtime';

export interface OrgPolicy {
  readonly layer: Layer;
  readonly plugins: readonly string[];
  /** Its paths and packages are found from here. */
  readonly folder: string;
}

export async function readOrgPolicy(
  { operator: { orgPolicyPath: path }, ports: { disk } }: Pick<Runtime, 'operator' | 'ports'>,
  files: Files = disk.files,
): Promise<OrgPolicy | undefined> {
  if (path === undefined) return undefined;
  const text = await files.read(path).catch((error: unknown) => {
    throw error instanceof FileError ? usageError(`the org policy ${error.message}`) : error;
  });
  return { ...parseOrgPolicy(path, text), folder: disk.path.resolve(path, '..') };
}

/** Defaults, the org policy, what the repository and its pull request say, and then variables and flags. */
export const policyOf = (
  operator: Operator,
  org: OrgPolicy | undefined,
  ...own: readonly (Layer | undefined)[]
): LayeredPolicy =>
  layerPolicy([...operator.below, org?.layer, ...own, ...operator.above].filter((layer) => layer !== undefined));

export interface PolicyInForce {
  readonly org: OrgPolicy | undefined;
  readonly config?: Layer;
  readonly layered: LayeredPolicy;
}

/** On a laptop, the work tree's config counts. */
export async function readLocalPolicy(root: string, runtime: Runtime): Promise<PolicyInForce> {
  const org = await readOrgPolicy(runtime);
  const config = await readConfig(runtime.ports.disk.workTree(root));
  return { org, config, layered: policyOf(runtime.operator, org, config) };
}

/** Only a clone with history can tell a profile's age. The review itself notices a language that it lacks. */
export const staleProfileWarning = async (
  profile: Profile,
  root: string,
  { ports }: Runtime,
): Promise<string | undefined> =>
  profileWarning(profile, { paths: [], commitsSince: await ports.repositories.commitsSince(root, profile) });
