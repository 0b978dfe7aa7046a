import type { ForgeLocation, Forges } from '@pragent/application';
import type { Environment } from '@pragent/domain';
import { detectCi } from './ci';
import { connectForge, FORGE_TYPES } from './connect';
import { locatePullRequest, locateRepository } from './locate';
import type { ForgeType, RepositoryAddress } from './shared/connection';
import { forgeToken, whyNoToken } from './token';

/** The built-in forges, as this environment lets them be reached. */
export function builtInForges(env: Environment): Forges {
  function locationOf<Address extends RepositoryAddress>(
    address: Address,
    platform?: ForgeType,
  ): Address & ForgeLocation {
    const token = forgeToken(address, env, platform);
    return {
      ...address,
      token,
      whyNoToken: whyNoToken(address, env, platform),
      connect: (options) => connectForge({ ...address, ...options, token: token?.value }),
    };
  }
  const typeOf = (platform: string | undefined) => FORGE_TYPES.find((type) => type === platform);

  return {
    detectCi: () => detectCi(env)?.name,
    locatePullRequest: async ({ url, platform }) =>
      locationOf(await locatePullRequest({ url, platform: typeOf(platform), env }), typeOf(platform)),
    locateRepository({ remoteUrl, platform }) {
      const address = locateRepository({ remoteUrl, platform: typeOf(platform), env });
      return address && locationOf(address, typeOf(platform));
    },
  };
}
