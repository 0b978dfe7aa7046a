import { ForgeError, type ForgeRepository } from '@pragent/domain';
import * as listed from './forges';
import type { ForgeConnection, ForgeType } from './shared/connection';
import type { ForgeDescriptor } from './shared/descriptor';
import type { ForgeHost, HostConnection } from './shared/host';

const rankOf = ({ rank = Number.MAX_SAFE_INTEGER }: ForgeDescriptor) => rank;

export const FORGES: readonly ForgeDescriptor[] = Object.values(listed).sort((a, b) => rankOf(a) - rankOf(b));
export const FORGE_TYPES: readonly ForgeType[] = FORGES.map(({ type }) => type);

export function descriptorOf(type: ForgeType): ForgeDescriptor {
  const forge = FORGES.find((each) => each.type === type);
  if (!forge) throw new Error(`No forge has the type ${type}`);
  return forge;
}

/** Such as "a, b or c". */
export const oneOf = (names: readonly string[]): string => names.join(', ').replace(/, (?!.*, )/, ' or ');

/** For messages: the forges on which the server can be an app, and what they call one. */
export const FORGES_WITH_APPS = oneOf(FORGES.flatMap(({ app, name }) => (app ? name : [])));
export const APP_NAMES = oneOf(FORGES.flatMap(({ app }) => app?.name ?? []));

export const connectForge = (connection: ForgeConnection): Promise<ForgeRepository> =>
  descriptorOf(connection.type).connect(connection);

/** Sends no request. Unusable credentials are a `ForgeError`. */
export async function connectHost({ credentials, ...settings }: HostConnection): Promise<ForgeHost> {
  const forge = descriptorOf(settings.type);
  if ('token' in credentials) return forge.connectHost(settings, credentials.token);
  if (forge.app) return forge.app.connectHost(settings, credentials);
  throw new ForgeError('unauthorized', `Only ${FORGES_WITH_APPS} has apps. Give the ${forge.type} forge a token.`);
}
