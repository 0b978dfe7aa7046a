import { getOverflowPatterns } from '@mariozechner/pi-ai';
import { messageOf } from '@pragent/domain';
import * as z from 'zod';
import type { Exchange } from './wire/exchange';

/** Why a request gave no answer. Only a `transient` one is worth another try. */
export interface Fault {
  readonly kind: 'transient' | 'permanent' | 'overflow' | 'output_limit' | 'stopped' | 'refusal' | 'model_gone';
  /** Of a `refusal`, the provider's reason. */
  readonly detail: string;
  readonly status?: number;
  readonly retryAfterMs?: number;
}

const OVERFLOW = [...getOverflowPatterns(), /exceed context limit|ContextWindowExceeded/i];
const RATE_LIMIT = /rate.?limit|too many requests|throttling/i;
const NO_QUOTA = /insufficient.(quota|balance)|credit balance|budget.?exceeded|billing_(hard_limit|error|not_active)/i;
const REJECTED = /invalid_(request|prompt|api_key)|authentication|permission|not_found|"code":"?4(?!08|29)\d\d\b/i;
const BEDROCK_REJECTED = /^(Validation error|(?!ModelTimeout|ModelNotReady)\w+Exception):|credential|token/i;
const NEVER_SENT = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|_SSL_|_TLS_|UNABLE_TO_VERIFY/;

const isOverflow = (text: string) => !RATE_LIMIT.test(text) && OVERFLOW.some((pattern) => pattern.test(text));

const described = z.object({ message: z.string(), type: z.unknown().optional(), code: z.unknown().optional() });
const errorBody = z.union([z.object({ error: described }).transform(({ error }) => error), described]);

/** The provider's own sentence and its name for the error, or else the body as it is. */
function readable(body: string): string {
  try {
    const { message, type, code } = errorBody.parse(JSON.parse(body));
    const name = [code, type].find((value) => typeof value === 'string');
    return name ? `${message} (${name})` : message;
  } catch {
    return body.trim();
  }
}

function retryAfterMs(headers: Headers): number | undefined {
  const value = headers.get('retry-after') ?? '';
  const wait = /^\d+(\.\d+)?$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** The status comes first, since a rate limit also speaks of too many tokens. */
function kindOfStatus(status: number, body: string): Fault['kind'] {
  if (NO_QUOTA.test(body)) return 'permanent';
  if (status === 408 || status === 429) return 'transient';
  if (status === 413 || isOverflow(body)) return 'overflow';
  return status >= 500 ? 'transient' : 'permanent';
}

export function statusFault({ status, statusText, headers }: Response, body: string): Fault {
  if (status < 400) {
    const detail = `The endpoint redirects to ${headers.get('location') ?? 'another address'}, where the key is not sent: correct PRAGENT_BASE_URL.`;
    return { kind: 'permanent', status, detail };
  }
  const detail = readable(body) || statusText || 'The response has no body.';
  return { kind: kindOfStatus(status, body), status, detail, retryAfterMs: retryAfterMs(headers) };
}

/** An error that came without a status: inside a stream, or from Bedrock's SDK. */
export function reportedFault(text: string, from: 'stream' | 'bedrock'): Fault {
  const detail = readable(text);
  if (isOverflow(text)) return { kind: 'overflow', detail };
  const rejected = !RATE_LIMIT.test(text) && (from === 'bedrock' ? BEDROCK_REJECTED : REJECTED).test(text);
  return { kind: rejected || NO_QUOTA.test(text) ? 'permanent' : 'transient', detail };
}

export function stoppedFault(reason: string, maxTokens: number): Fault {
  if (/context_window|model_length/.test(reason)) {
    return { kind: 'overflow', detail: `The answer ran into the end of the context window (${reason}).` };
  }
  return /^(length|max_(output_)?tokens)$/i.test(reason)
    ? { kind: 'output_limit', detail: `The answer was cut off at the output limit of ${maxTokens} tokens.` }
    : { kind: 'stopped', detail: `The provider stopped the answer (${reason}).` };
}

const causeSchema = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  cause: z.unknown().optional(),
  errors: z.array(z.unknown()).optional(),
});

/** `fetch` says only "fetch failed", and keeps the reason in a chain of causes. */
function rootCause(error: unknown): string {
  const { data } = causeSchema.safeParse(error);
  if (!data) return messageOf(error);
  const deeper = data.cause ?? data.errors?.[0];
  if (deeper) return rootCause(deeper);
  const { message, code } = data;
  return typeof code === 'string' && !message.includes(code) ? `${message.trim()} (${code})` : message;
}

export const neverSent = ({ response, error }: Exchange): boolean => !response && NEVER_SENT.test(rootCause(error));

export function incompleteFault({ origin, response, body, began, error }: Exchange): Fault {
  const transient = (detail: string): Fault => ({ kind: 'transient', detail });
  if (error) return transient(`The connection to ${origin} failed: ${rootCause(error)}`);
  if (began || /^\s*(:|$)/.test(body))
    return transient(`The stream from ${origin} ended before the answer was complete.`);
  const type = response?.headers.get('content-type') ?? 'no content type';
  return transient(`${origin} answered with ${type}, not a model's stream (check PRAGENT_BASE_URL): ${readable(body)}`);
}
