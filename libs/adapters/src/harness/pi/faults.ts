import { getOverflowPatterns } from '@mariozechner/pi-ai';
import * as z from 'zod';
import { rootCause } from '../shared/root-cause';
import { retryHintMs } from './retry-hints';
import { filteredCategories } from './wire/azure-filter';
import type { StreamEnding } from './wire/digest';
import type { Exchange } from './wire/exchange';

/** Why a request gave no answer. Only a `transient` one is worth another try. */
export interface Fault {
  readonly kind: 'transient' | 'permanent' | 'overflow' | 'output_limit' | 'stopped' | 'refusal' | 'model_gone';
  /** Of a `refusal`, the provider's reason. */
  readonly detail: string;
  readonly status?: number;
  readonly retryAfterMs?: number;
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const OVERFLOW = anyOf(...getOverflowPatterns(), /exceed context limit|ContextWindowExceeded|input is too long/);
const RATE_LIMIT = /rate.?limit|too many requests|throttling/i;
/** OpenAI's 429 for one request that is larger than a minute's allowance, which no wait can cure. */
const OVER_ALLOWANCE = /request too large for /i;
const NO_QUOTA = anyOf(
  /insufficient.(quota|balance|credits)|credit.balance|credits are depleted|billing_(hard_limit|error|not_active)/,
  /budget.?(has been )?exceeded|exceeded.?budget|spend(ing)?.(limit|cap)|usage.limit|exceeded_current_quota/,
  // Google has the same sentence for a minute's allowance.
  /exceeded your current quota[^]*platform\.openai/,
  // A day's allowance at Google, Bedrock and OpenRouter.
  /PerDay|too many tokens per day|models-per-day/,
);
const REFUSED = anyOf(
  /content.?(filter|policy|management policy)|ResponsibleAIPolicy|(cyber|bio)_policy|data_inspection_failed/,
  /was flagged|violating our usage policy|violated guardrail/,
);
const MODEL_GONE = anyOf(
  /model_(not_found|decommissioned|deprecated|not_supported)|DeploymentNotFound|(unknown|invalid).model/,
  /model identifier is invalid|not a valid model|end of its life|model\W[^{}]{0,80}?(does not exist|not exist\b)/,
  /(model|deployment)\W[^{}]{0,80}?(has been|was|is) (deprecated|retired|decommissioned|no longer available)/,
);
/** The model wrote a call that its provider could not read. Another try gives another answer. */
const MALFORMED_CALL = /malformed_(function|tool|model|response)|unexpected_tool_call|tool_use_failed/i;
const REFUSING_STOP = /refusal|content.filter|guardrail|safety|sensitive|prohibited|block|spii|recitation|armor/i;
const NEVER_SENT = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UNREACH|CONNECT_TIMEOUT|CERT|_SSL_|_TLS_|UNABLE_TO_VERIFY/;
/** With 5xx. 424 is Bedrock's for a model that failed, and 498 is Groq's for no capacity. */
const PASSING_STATUSES = [408, 409, 424, 429, 498];

const described = z.looseObject({ message: z.string() });
const wrapped = z.union([
  z.object({ error: described }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => described.parse({ message: error })),
  described,
]);
/** Google's chat completions put the error in a list. */
const errorBody = z.union([wrapped, z.tuple([wrapped]).transform(([error]) => error)]);
/** OpenRouter's own sentence says only that the provider returned an error. */
const relayed = z.object({ raw: z.string() });

/** The provider's own sentence and its name for the error, or else the body as it is. */
function readable(body: string, givenName?: string): string {
  try {
    const { message, type, code, status, metadata, ...rest } = errorBody.parse(JSON.parse(body));
    const name = [givenName, code, type, status].find((value) => typeof value === 'string');
    const notes = [name, filteredCategories(rest)].filter(Boolean).join(': ');
    const inner = relayed.safeParse(metadata).data;
    return `${message}${notes && ` (${notes})`}${inner ? `: ${readable(inner.raw)}` : ''}`;
  } catch {
    return body.trim();
  }
}

/** A rate limit also speaks of too many tokens, and an outage may speak of anything, so the order matters. */
function kindOfError(status: number, text: string): Fault['kind'] {
  if (NO_QUOTA.test(text)) return 'permanent';
  if (status === 413 || OVER_ALLOWANCE.test(text)) return 'overflow';
  if (PASSING_STATUSES.includes(status) || MALFORMED_CALL.test(text)) return 'transient';
  if (OVERFLOW.test(text) && !RATE_LIMIT.test(text)) return 'overflow';
  if (status >= 500) return 'transient';
  if (REFUSED.test(text)) return 'refusal';
  return status === 404 || status === 410 || MODEL_GONE.test(text) ? 'model_gone' : 'permanent';
}

/** Whether any request to this model would fail too. Anthropic's 400 may be for no credit, and Google's for a bad key. */
export const makesUnusable = ({ kind, status, detail }: Fault): boolean =>
  kind === 'model_gone' ||
  (kind === 'permanent' && ((status !== 400 && status !== 422) || NO_QUOTA.test(detail) || /api.key/i.test(detail)));

export function statusFault({ status, statusText, headers }: Response, body: string): Fault {
  if (status < 400) {
    const detail = `The endpoint redirects to ${headers.get('location') ?? 'another address'}, where the key is not sent: correct PRAGENT_BASE_URL or base_url.`;
    return { kind: 'permanent', status, detail };
  }
  const name = headers.get('x-amzn-errortype')?.split(':')[0];
  const detail = readable(body, name) || statusText || 'The response has no body.';
  const kind = kindOfError(status, body);
  const advice = headers.get('x-should-retry');
  if (kind === 'transient' && advice === 'false') return { kind: 'permanent', status, detail };
  const isWorthRetry = kind === 'transient' || (kind === 'permanent' && advice === 'true' && !NO_QUOTA.test(body));
  if (!isWorthRetry) return { kind, status, detail };
  return { kind: 'transient', status, detail, retryAfterMs: retryHintMs(body, headers, status) };
}

/** The status that an error inside a stream stands for, by its code or its name. */
function statusMeantBy(text: string): number {
  const code = /"(?:code|status)":"?([45]\d\d)\b/.exec(text)?.[1];
  if (code) return Number(code);
  if (RATE_LIMIT.test(text)) return 429;
  if (/not_found_error/.test(text)) return 404;
  const isRejected = /invalid_(request|prompt|api_key)|validationException|authentication|permission/i.test(text);
  return isRejected || REFUSED.test(text) || MODEL_GONE.test(text) ? 400 : 500;
}

/** An error inside a stream. */
export function reportedFault(text: string): Fault {
  const kind = kindOfError(statusMeantBy(text), text);
  return { kind, detail: readable(text), ...(kind === 'transient' && { retryAfterMs: retryHintMs(text) }) };
}

export function stoppedFault({ reason, explanation }: StreamEnding & { kind: 'stopped' }, maxTokens: number): Fault {
  if (/context_window|model_length/.test(reason)) {
    return { kind: 'overflow', detail: `The answer ran into the end of the context window (${reason}).` };
  }
  if (/^(length|max_(output_)?tokens)$/i.test(reason)) {
    return { kind: 'output_limit', detail: `The answer was cut off at the output limit of ${maxTokens} tokens.` };
  }
  if (MALFORMED_CALL.test(reason)) {
    return { kind: 'transient', detail: `The model wrote a tool call that the provider could not read (${reason}).` };
  }
  const why = `(${reason})${explanation ? `: ${explanation}` : '.'}`;
  return REFUSING_STOP.test(reason)
    ? { kind: 'refusal', detail: `The provider refused to answer ${why}` }
    : { kind: 'stopped', detail: `The provider stopped the answer ${why}` };
}

export const neverSent = ({ response, error }: Exchange): boolean => !response && NEVER_SENT.test(rootCause(error));

export function incompleteFault({ origin, response, body, began, error }: Exchange): Fault {
  const transient = (detail: string): Fault => ({ kind: 'transient', detail });
  if (error) return transient(`The connection to ${origin} failed: ${rootCause(error)}`);
  if (began || /^\s*(:|$)/.test(body))
    return transient(`The stream from ${origin} ended before the answer was complete.`);
  const type = response?.headers.get('content-type') ?? 'no content type';
  return transient(
    `${origin} answered with ${type}, not a model's stream (check PRAGENT_BASE_URL or base_url): ${readable(body)}`,
  );
}
