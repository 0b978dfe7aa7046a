import type { ForgeConnection } from '../connection';
import { fault, networkFault, tokenVariable } from './faults';

export interface Request {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: URL;
  readonly body?: unknown;
}

export interface Reply {
  /** Where the reply came from, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

export interface Transport extends ForgeConnection {
  readonly headers: Readonly<Record<string, string>>;
  /** For one attempt, from connecting to the last byte of the reply. */
  readonly timeoutMs: number;
}

const MAX_REDIRECTS = 5;
const MOVED = [301, 307, 308];
/** After a write, these may mean that it is done, so only a read follows them. */
const LOOK_ELSEWHERE = [302, 303];

/** One attempt. Resolves to a reply of any status, and never leaves the API's origin. */
export async function exchange(transport: Transport, request: Request): Promise<Reply> {
  const { origin } = new URL(transport.apiUrl);
  const redirects = request.method === 'GET' ? [...MOVED, ...LOOK_ELSEWHERE] : MOVED;
  let { url } = request;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (url.origin !== origin) {
      const problem = `leads to ${url.origin}, and the token goes only to ${origin}`;
      throw fault('rejected', request, problem, 'If the forge has moved, use its new address.');
    }
    const reply = await fetchReply(transport, { ...request, url });
    const location = reply.headers.get('location');
    if (!redirects.includes(reply.status) || location === null || !URL.canParse(location, url.href)) return reply;
    url = new URL(location, url);
  }
  throw fault('rejected', request, `was redirected more than ${MAX_REDIRECTS} times`, "Check the forge's address.");
}

async function fetchReply(transport: Transport, request: Request): Promise<Reply> {
  const { method, url, body } = request;
  const headers = headersFor(transport, request);
  const timeout = AbortSignal.timeout(transport.timeoutMs);
  try {
    const response = await fetch(url, {
      method,
      headers,
      body: body === undefined ? undefined : asciiJson(body),
      redirect: 'manual',
      signal: AbortSignal.any([transport.signal, timeout]),
    });
    return { url, status: response.status, headers: response.headers, text: await response.text() };
  } catch (error) {
    throw networkFault(transport, request, error, timeout.aborted);
  }
}

function headersFor(transport: Transport, request: Request): Record<string, string> {
  const token = transport.token?.trim();
  // fetch would refuse such a header too, but with the token in its message.
  if (token !== undefined && /[^!-~]/.test(token)) {
    const problem = 'was not sent, because the token holds a space, a line break or a non-ASCII character';
    throw fault('unauthorized', request, problem, `Check ${tokenVariable(transport)}.`);
  }
  return {
    accept: 'application/json',
    'user-agent': 'pragent',
    ...(request.body !== undefined && { 'content-type': 'application/json' }),
    ...(token !== undefined && { authorization: `Bearer ${token}` }),
    ...transport.headers,
  };
}

/** Gitea 1.25 damages a multi-byte character that falls across one of its 4 KB reads. Escapes arrive whole. */
const asciiJson = (body: unknown): string =>
  JSON.stringify(body).replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
