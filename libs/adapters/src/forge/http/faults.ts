import {
  duration,
  ForgeError,
  messageOf,
  oneLine,
  parseJson,
  shorten,
  visible,
  type ForgeErrorKind,
} from '@pragent/domain';
import * as z from 'zod';
import type { ForgeConnection } from '../shared/connection';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: URL;
  readonly body?: unknown;
}

export interface ApiReply {
  /** Where the reply came from, after any redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
}

export interface HttpSettings extends ForgeConnection {
  /** Named in the advice that follows a refusal. */
  readonly tokenVariable: string;
  readonly headers: Readonly<Record<string, string>>;
  /** For one attempt, from connecting to the last byte of the reply. */
  readonly timeoutMs: number;
}

interface FaultFacts extends ErrorOptions {
  readonly status?: number;
  /** The forge may or may not have done what was asked, and another attempt may work. */
  readonly transient?: boolean;
}

class HttpFault extends ForgeError {
  constructor(
    kind: ForgeErrorKind,
    message: string,
    readonly facts: FaultFacts,
  ) {
    super(kind, message, facts);
  }
}

export function fault(
  kind: ForgeErrorKind,
  { method, url }: ApiRequest,
  problem: string,
  fix = '',
  facts: FaultFacts = {},
): ForgeError {
  return new HttpFault(kind, visible(oneLine(`${method} ${url.origin}${url.pathname} ${problem}. ${fix}`)), facts);
}

export const isTransient = (error: unknown): error is ForgeError =>
  error instanceof HttpFault && error.facts.transient === true;

/** Whether the forge refused the request with one of these statuses. A rate limit is no refusal. */
export const answered = (error: unknown, ...statuses: readonly number[]): error is ForgeError =>
  error instanceof HttpFault && statuses.some((status) => status === error.facts.status);

/** Resolves to `undefined` where the forge refuses with one of these statuses. */
export const unlessAnswered = <Result>(
  statuses: readonly number[],
  work: Promise<Result>,
): Promise<Result | undefined> =>
  work.catch((error: unknown) => {
    if (answered(error, ...statuses)) return undefined;
    throw error;
  });

export const cancelled = (request: ApiRequest, cause: unknown): ForgeError =>
  fault('unavailable', request, 'was cancelled', '', { cause });

const CERTIFICATE_CODE = /CERT|UNABLE_TO_VERIFY|UNABLE_TO_GET_ISSUER/;
const systemError = z.object({ cause: z.object({ message: z.string(), code: z.string().optional() }) });

export function networkFault(
  settings: HttpSettings,
  request: ApiRequest,
  cause: unknown,
  timedOut: boolean,
): ForgeError {
  if (settings.signal.aborted) return cancelled(request, cause);
  const { message = messageOf(cause), code = '' } = systemError.safeParse(cause).data?.cause ?? {};
  if (CERTIFICATE_CODE.test(code)) {
    const fix = 'For a private certificate authority, set NODE_EXTRA_CA_CERTS to its PEM file.';
    return fault('unavailable', request, `met a certificate that is not trusted: ${message}`, fix, { cause });
  }
  const problem = timedOut ? `got no full reply in ${duration(settings.timeoutMs)}` : `failed: ${message || code}`;
  const fix = "Check the forge's address, and HTTPS_PROXY if a proxy is needed.";
  return fault('unavailable', request, problem, fix, { cause, transient: true });
}

export function statusFault(connection: HttpSettings, request: ApiRequest, reply: ApiReply): ForgeError {
  const { status } = reply;
  const said = explanationIn(reply, connection);
  const problem = `was answered with ${status}${said && `: ${said}`}`;
  const variable = connection.tokenVariable;
  const refusal = (kind: ForgeErrorKind, fix?: string) => {
    const needsToken = connection.token === undefined && kind !== 'rejected';
    return fault(kind, request, problem, needsToken ? `Check the address, and set ${variable}.` : fix, { status });
  };

  if (status === 401) return refusal('unauthorized', `Check that ${variable} is right and has not expired.`);
  if (status === 403) return refusal('forbidden', `Check the scopes of ${variable} and the role of its user.`);
  if (status === 404 || status === 410) {
    return refusal('not_found', `Check the repository and the number, and that ${variable} may see them.`);
  }
  if (status < 400) return refusal('rejected', 'Check that no login page stands in front of the API.');
  if (status < 500 && status !== 408) return refusal('rejected');
  return fault('unavailable', request, problem, 'Try again later.', { status, transient: true });
}

/** Each forge words its errors in some of these fields, as text or as nested data. */
const errorReply = z
  .object({ message: z.unknown(), error: z.unknown(), error_description: z.unknown(), errors: z.unknown() })
  .partial();

function explanationIn({ text }: ApiReply, { token }: ForgeConnection): string {
  const json = parseJson(text);
  const fields = json === undefined && !isWebPage(text) ? [text] : Object.values(errorReply.safeParse(json).data ?? {});
  const said = fields
    .filter(Boolean)
    .map((field) => (typeof field === 'string' ? field : JSON.stringify(field)))
    .join(' ');
  // A token that the cut splits would get past redaction.
  const masked = token?.trim() ? said.replaceAll(token.trim(), '***') : said;
  return shorten(oneLine(masked), 300).replace(/\.$/, '');
}

export const isWebPage = (text: string): boolean => text.trimStart().startsWith('<');
