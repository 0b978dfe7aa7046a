import type { ModelConnection } from '../../shared/model-connection';

/** One request to the provider and all that came back. */
export interface Exchange {
  readonly origin: string;
  readonly response?: Response;
  readonly body: string;
  /** Whether the body holds an event, and not only comments or a page. */
  readonly began: boolean;
  /** What broke the connection, before or during the response. */
  readonly error?: unknown;
}

export interface ExchangeHooks {
  readonly signal: AbortSignal;
  readonly onBytes: () => void;
  readonly onBegin: () => void;
}

const MAX_BODY_CHARACTERS = 32_000_000;
const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key', 'cf-aig-authorization'];
const FIRST_EVENT = '\ndata:';

/** The SDKs add whatever credentials they find in the environment, for any endpoint. */
function ownHeaders(given: RequestInit['headers'], { apiKey, provider, baseUrl }: ModelConnection): Headers {
  const headers = new Headers(given);
  if (provider === 'google-vertex' && apiKey === undefined) return headers;
  const own = apiKey === undefined ? [] : [apiKey, `Bearer ${apiKey}`];
  const foreign = CREDENTIAL_HEADERS.filter((name) => !own.includes(headers.get(name) ?? ''));
  if (provider !== 'openai' || baseUrl !== undefined) foreign.push('openai-organization', 'openai-project');
  for (const name of foreign) headers.delete(name);
  return headers;
}

/** Never rejects, and follows no redirect, which would carry the key and the code elsewhere. */
export async function exchange(
  send: typeof fetch,
  [input, init]: Parameters<typeof fetch>,
  connection: ModelConnection,
  { signal, onBytes, onBegin }: ExchangeHooks,
): Promise<Exchange> {
  const request = input instanceof Request ? input : { url: input, headers: undefined };
  const { origin } = new URL(request.url);
  let response: Response | undefined;
  let body = '';
  let began = false;
  let tail = '\n';
  try {
    const headers = ownHeaders(init?.headers ?? request.headers, connection);
    response = await send(input, { ...init, headers, signal, redirect: 'manual' });
    onBytes();
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      onBytes();
      body += text;
      if (body.length > MAX_BODY_CHARACTERS) throw new Error('the response is longer than any answer can be');
      if (began || !response.ok) continue;
      tail = tail.slice(-FIRST_EVENT.length) + text;
      began = tail.includes(FIRST_EVENT);
      if (began) onBegin();
    }
    return { origin, response, body, began };
  } catch (error) {
    return { origin, response, body, began, error };
  }
}
