import { messageOf, oneLine, secretsOfHeader } from '@pragent/domain';
import { once } from '../../system/waiting';
import type { ModelConnection } from '../shared/model-connection';
import type { OutgoingRequest, Signer } from './signer';

const CLOUDS = {
  entra: { title: 'Entra ID', load: () => import('./entra') },
  aws: { title: 'AWS', load: () => import('./aws') },
  google: { title: 'Google Cloud', load: () => import('./google') },
};

const TOKEN_HEADERS = ['authorization', 'x-amz-security-token'];

/** Adds a connection's own headers to a request. */
export type Authorize = (request: OutgoingRequest) => Promise<void>;

/** A cloud's library loads at the first request. `hide` is given each token. */
export function authorizerOf(connection: ModelConnection, hide?: (secret: string) => void): Authorize {
  const cloud = connection.auth && CLOUDS[connection.auth];
  const getSigner = cloud && once<Signer>(async () => (await cloud.load()).createSigner(connection));

  return async (request) => {
    const { headers } = request;
    for (const [name, value] of Object.entries(connection.headers ?? {})) {
      // It is a list, which may hold pragent's own betas.
      if (name.toLowerCase() === 'anthropic-beta') headers.append(name, value);
      else headers.set(name, value);
    }
    if (!cloud || !getSigner) return;

    const sign = async () => (await getSigner())(request);
    const signed = await sign().catch((error: unknown) => {
      throw new Error(`The sign-in to ${cloud.title} failed: ${oneLine(messageOf(error))}`);
    });
    for (const [name, value] of signed) {
      headers.set(name, value);
      if (hide && TOKEN_HEADERS.includes(name) && !value.startsWith('AWS4')) secretsOfHeader(value).forEach(hide);
    }
  };
}
