import { messageOf, oneLine, secretsOfHeader } from '@pragent/domain';
import { once } from '../../system/waiting';
import type { ModelConnection } from '../shared/model-connection';
import { rootCause } from '../shared/root-cause';
import { watching, type FetchWatcher } from '../shared/watch-fetch';
import type { OutgoingRequest, Signer } from './signer';

/** The cloud's token service failed or could not be reached, which may be over later. */
export class SignInOutage extends Error {}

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
  // Each library words an outage in its own way, or as "fetch failed", so its last request tells.
  let outage: string | undefined;
  const askForToken: FetchWatcher = async (send, input, init) => {
    const request = new Request(input, init);
    const { origin, protocol } = new URL(request.url);
    // Node 20 would add a second one, which the proxy agent refuses.
    request.headers.delete('content-length');
    const response = await send(request).catch((error: unknown) => {
      // Plain HTTP is a probe for the machine's own identity, which fails wherever there is none.
      outage = protocol === 'https:' ? `${origin} cannot be reached: ${rootCause(error)}` : undefined;
      throw error;
    });
    const { status } = response;
    outage = status === 429 || status >= 500 ? `${origin} answered with HTTP ${status}` : undefined;
    return response;
  };

  return async (request) => {
    const { headers } = request;
    for (const [name, value] of Object.entries(connection.headers ?? {})) {
      // It is a list, which may hold pragent's own betas.
      if (name.toLowerCase() === 'anthropic-beta') headers.append(name, value);
      else headers.set(name, value);
    }
    if (!cloud || !getSigner) return;

    const sign = async () => (await getSigner())(request);
    const signed = await watching(askForToken, sign).catch((error: unknown) => {
      const message = `The sign-in to ${cloud.title} failed: ${oneLine(outage ?? messageOf(error))}`;
      throw outage ? new SignInOutage(message) : new Error(message);
    });
    for (const [name, value] of signed) {
      headers.set(name, value);
      if (hide && TOKEN_HEADERS.includes(name) && !value.startsWith('AWS4')) secretsOfHeader(value).forEach(hide);
    }
  };
}
