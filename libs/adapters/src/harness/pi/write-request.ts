import type { ModelConnection } from '../shared/model-connection';
import { watching } from '../shared/watch-fetch';
import { addressed } from './address';
import { bedrockRequest } from './bedrock-request';
import { shapePayload, type Payload } from './payload';
import { startStream, type ModelCall } from './start-stream';
import type { WireRequest } from './wire/exchange';

const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key', 'cf-aig-authorization'];

/** The SDKs add whatever credentials they find in the environment, for any endpoint. */
function ownHeaders(given: RequestInit['headers'], { name, apiKey, provider, baseUrl }: ModelConnection): Headers {
  const headers = new Headers(given);
  const own = apiKey === undefined ? [] : [apiKey, `Bearer ${apiKey}`];
  const foreign = CREDENTIAL_HEADERS.filter((header) => !own.includes(headers.get(header) ?? ''));
  if (provider !== 'openai' || (baseUrl ?? name) !== undefined) foreign.push('openai-organization', 'openai-project');
  for (const header of foreign) headers.delete(header);
  return headers;
}

/** Lets pi and the maker's SDK write the request, and takes it from them before it is sent. */
const takeFromPi = (call: ModelCall, signal: AbortSignal) =>
  new Promise<Request>((resolve, reject) => {
    const take = (_send: typeof fetch, ...[input, init]: Parameters<typeof fetch>) => {
      resolve(new Request(input, { ...init, signal: null }));
      return Promise.reject(new Error('The request was taken.'));
    };
    watching(take, () => startStream(call, signal))
      .result()
      .then(({ errorMessage = 'The request was not sent.' }) => reject(new Error(errorMessage)), reject);
  });

/** The request for one call, without `refusedFields`. Rejects when it cannot be written, as without credentials. */
export async function writeRequest(
  call: ModelCall,
  refusedFields: readonly string[],
  signal: AbortSignal,
): Promise<WireRequest> {
  const { target } = call;
  const written =
    target.model.api === 'bedrock-converse-stream' ? bedrockRequest(call) : await takeFromPi(call, signal);
  const shaped = shapePayload((await written.json()) as Payload, call, refusedFields);
  const { url, payload } = await addressed({ url: written.url, payload: shaped }, target);
  const request = { url, headers: ownHeaders(written.headers, target.connection), body: JSON.stringify(payload) };
  await target.authorize({ ...request, region: target.region });
  return request;
}
