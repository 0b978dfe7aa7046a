import { ForgeError, messageOf, ReviewError, type Forge, type Origin } from '@pragent/domain';
import { connectForge, forgeToken, locatePullRequest, whyNoToken, type ForgeType } from '../forge';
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
    if (forge) return { forge: withOurErrors(forge), origin: { repo: forge.key, pr: null } };
  }
  return undefined;
}

/** A plugin throws its own copy of `ForgeError`, or anything else. The port promises ours. */
function withOurErrors(forge: Forge): Forge {
  const rethrow = (cause: unknown) => {
    const { kind = 'unavailable' } = Object(cause) as Partial<ForgeError>;
    throw new ForgeError(kind, messageOf(cause), { cause });
  };
  return new Proxy(forge, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]) => {
        const result: unknown = Reflect.apply(member, target, args);
        return result instanceof Promise ? result.catch(rethrow) : result;
      };
    },
  });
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
