import { BaseExternalAccountClient, GoogleAuth } from 'google-auth-library';
import { once } from '../../system/waiting';
import type { ModelConnection } from '../shared/model-connection';
import type { Signer } from './signer';

/** Application default credentials: a key file, workload identity federation, `gcloud`'s login or the machine's own. */
export function createSigner({ project, scope }: ModelConnection): Signer {
  const auth = new GoogleAuth({
    projectId: project,
    scopes: scope ?? 'https://www.googleapis.com/auth/cloud-platform',
    // The library's own client reads NO_PROXY by other rules than `fetch`.
    clientOptions: { transporterOptions: { fetchImplementation: fetch } },
  });
  const getClient = once(async () => {
    const client = await auth.getClient();
    // The token exchange takes no options.
    if (client instanceof BaseExternalAccountClient) {
      Object.assign(Reflect.get(client, 'stsCredential') as object, { transporter: client.transporter });
    }
    return client;
  });
  return async () => (await getClient()).getRequestHeaders();
}
