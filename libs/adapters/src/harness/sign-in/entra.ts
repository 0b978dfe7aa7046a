import { createHttpHeaders, type HttpClient } from '@azure/core-rest-pipeline';
import { DefaultAzureCredential, getBearerTokenProvider } from '@azure/identity';
import type { ModelConnection } from '../shared/model-connection';
import type { Signer } from './signer';

/** The library's own client reads the proxy variables by other rules than `fetch`. */
const httpClient: HttpClient = {
  async sendRequest(request) {
    const { url, method, headers, body, timeout, abortSignal } = request;
    const signal = timeout > 0 ? AbortSignal.timeout(timeout) : (abortSignal as AbortSignal | undefined);
    const response = await fetch(url, { method, headers: headers.toJSON(), body: body as string | undefined, signal });
    const answer = { status: response.status, headers: createHttpHeaders(Object.fromEntries(response.headers)) };
    return { request, ...answer, bodyAsText: await response.text() };
  },
};

const usualScope = ({ provider, baseUrl = '' }: ModelConnection) =>
  provider === 'anthropic' || baseUrl.includes('.services.ai.azure.com')
    ? 'https://ai.azure.com/.default'
    : 'https://cognitiveservices.azure.com/.default';

/** A client secret, workload identity, a managed identity or `az login`, in Microsoft's order. */
export function createSigner(connection: ModelConnection): Signer {
  // Discovery would ask the public cloud about the operator's own AZURE_AUTHORITY_HOST, which a closed network forbids.
  const credential = new DefaultAzureCredential({ httpClient, disableInstanceDiscovery: true });
  const getToken = getBearerTokenProvider(credential, connection.scope ?? usualScope(connection));
  return async () => [['authorization', `Bearer ${await getToken()}`]];
}
