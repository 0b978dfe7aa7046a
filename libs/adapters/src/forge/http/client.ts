import * as z from 'zod';
import type { ForgeConnection } from '../connection';
import type { Reply, Request, Transport } from './exchange';
import { fault, isWebPage, parseJson } from './faults';
import { nextPage } from './paging';
import { persist } from './retry';

const TIMEOUT_MS = 60_000;
const MAX_PAGES = 200;

/**
 * A `path` is encoded, may have a query, and starts with a slash, below the API's root.
 * A whole URL on the API's origin works too. Every method rejects with a `ForgeError`.
 */
export interface ForgeHttp {
  get<Result>(path: string, schema: z.ZodType<Result>): Promise<Result>;
  /** For a reply that is not JSON. */
  getText(path: string): Promise<string>;
  /** Every page, in the forge's order, each id once. The page size is the caller's to put in the query. */
  list<Item extends { readonly id: string | number }>(path: string, item: z.ZodType<Item>): Promise<Item[]>;
  /** For a request that is harmless to repeat. An empty reply reaches the schema as `undefined`. */
  send<Result>(method: Request['method'], path: string, body: unknown, schema: z.ZodType<Result>): Promise<Result>;
  /**
   * A POST that must not happen twice. After a lost reply or a server error, it is sent again only if `lookFor`
   * resolves to `undefined`. If `lookFor` rejects, so does this.
   */
  create<Result>(
    path: string,
    body: unknown,
    schema: z.ZodType<Result>,
    lookFor: () => Promise<NoInfer<Result> | undefined>,
  ): Promise<Result>;
}

/** The token travels as `Authorization: Bearer`. The names of further `headers` are in lower case. */
export function forgeHttp(
  connection: ForgeConnection,
  { headers = {}, timeoutMs = TIMEOUT_MS }: Partial<Pick<Transport, 'headers' | 'timeoutMs'>> = {},
): ForgeHttp {
  const transport = { ...connection, headers, timeoutMs };
  const urlOf = (path: string) => new URL(path.startsWith('/') ? connection.apiUrl + path : path);

  const call = <Result>(request: Request, schema: z.ZodType<Result>, lookFor?: () => Promise<Result | undefined>) =>
    persist(transport, request, (reply) => parseReply(request, reply, schema), lookFor);

  return {
    get: (path, schema) => call({ method: 'GET', url: urlOf(path) }, schema),
    getText: (path) => persist(transport, { method: 'GET', url: urlOf(path) }, ({ text }) => text),
    list: (path, item) => listAll(transport, urlOf(path), item),
    send: (method, path, body, schema) => call({ method, url: urlOf(path), body }, schema),
    create: (path, body, schema, lookFor) => call({ method: 'POST', url: urlOf(path), body }, schema, lookFor),
  };
}

async function listAll<Item extends { readonly id: string | number }>(
  transport: Transport,
  first: URL,
  item: z.ZodType<Item>,
): Promise<Item[]> {
  // Gitea writes some empty lists as `null`.
  const page = z.array(item).nullable();
  const items = new Map<string | number, Item>();
  let url: URL | undefined = first;
  for (let pages = 0; url; pages++) {
    const request: Request = { method: 'GET', url };
    if (pages === MAX_PAGES) throw fault('unavailable', request, `has more than the ${MAX_PAGES} pages that are read`);
    const reply = await persist(transport, request, (whole) => whole);
    const before = items.size;
    for (const entry of parseReply(request, reply, page) ?? []) items.set(entry.id, entry);
    url = nextPage(reply, items.size, items.size - before);
  }
  return [...items.values()];
}

function parseReply<Result>(request: Request, { text }: Reply, schema: z.ZodType<Result>): Result {
  const json = parseJson(text);
  if (json === undefined && text.trim() !== '') {
    const problem = `was answered with ${isWebPage(text) ? 'a web page' : 'text'} instead of JSON`;
    throw fault('unavailable', request, problem, "Check the API's address, and that no login page stands before it.");
  }
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [detail] = parsed.error.issues.map(({ path, message }) => `${path.join('.') || 'the reply'}: ${message}`);
  const fix = "Check the API's address and the type of forge.";
  throw fault('unavailable', request, `got an unexpected reply (${detail ?? ''})`, fix, { cause: parsed.error });
}
