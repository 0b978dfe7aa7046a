import { ReviewError, type Forge, type Origin } from '@pragent/domain';
import { connectForge } from '../forge/connect';
import type { ForgeType } from '../forge/connection';
import { forgeToken, locatePullRequest, whyNoToken } from '../forge/locate';
import { findCheckout } from '../git/untrusted-checkout';
import { readOrgPolicy } from './operator';
import { loadPlugins, type Plugins } from './plugins';
import type { Runtime } from './runtime';
import { pathInCheckout } from './target-files';

export interface FoundForge {
  readonly forge: Forge;
  readonly origin: Origin;
}

/** The plugins for a review of code that is not trusted. An org policy inside its checkout gets to name none. */
export async function loadPluginsOutside(checkoutPath: string, { operator }: Runtime): Promise<Plugins> {
  const { orgPolicyPath } = operator;
  if (orgPolicyPath === undefined) return loadPlugins(undefined);
  const root = (await findCheckout(checkoutPath))?.root;
  const isInside = (await pathInCheckout(orgPolicyPath, root)) !== undefined;
  return loadPlugins(isInside ? undefined : await readOrgPolicy(operator), root);
}

export async function findPluginForge(
  url: string | undefined,
  { forges }: Plugins,
  { env, signal, redactor }: Runtime,
): Promise<FoundForge | undefined> {
  for (const plugin of forges) {
    const forge = await plugin.open({ url, env, signal, addSecret: redactor.add });
    if (forge) return { forge, origin: { repo: forge.key, pr: null } };
  }
  return undefined;
}

/** The pull request at `url`, else that of the CI job. */
export async function findForge(
  { url, platform, needsToken }: { url?: string; platform?: ForgeType; needsToken: boolean },
  { env, operator, signal }: Runtime,
): Promise<FoundForge> {
  const address = await locatePullRequest({ url, platform, env });
  const token = forgeToken(address, env, platform)?.value;
  if (token === undefined && needsToken) {
    throw new ReviewError('usage', `${whyNoToken(address, env, platform)}, or pass --no-publish`);
  }
  const repository = await connectForge({ ...address, token, retryDelayMs: operator.retryDelayMs, signal });
  return { forge: repository.pullRequest(address.number), origin: { repo: address.repo, pr: address.number } };
}
