import { ForgeError, messageOf, type Forge, type Origin } from '@pragent/domain';
import type { Plugins } from '../policy/plugins';
import type { ForgeLocation } from '../runtime/ports';
import type { Runtime } from '../runtime/runtime';

export interface FoundForge {
  readonly forge: Forge;
  readonly origin: Origin;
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

/** The pull request at a located address. */
export async function connectPullRequest(
  { repo, number, ...location }: ForgeLocation & { readonly number: number },
  { operator: { retryDelayMs }, signal }: Runtime,
): Promise<FoundForge> {
  const repository = await location.connect({ retryDelayMs, signal });
  return { forge: repository.pullRequest(number), origin: { repo, pr: number } };
}
