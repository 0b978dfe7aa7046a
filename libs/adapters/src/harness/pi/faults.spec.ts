import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { modelAnswering, observeRun } from '@pragent/testing/harness-run';
import { readModelConnection } from '../shared/model-connection';
import { watchedFetch } from '../shared/watch-fetch';
import { retryHintMs } from './retry-hints';
import { createPiHarness } from '.';

globalThis.fetch = watchedFetch(globalThis.fetch);

afterEach(() => jest.restoreAllMocks());

/** What one call over `protocol` makes of `reply`. */
async function faultOf(protocol, reply) {
  const env = (await modelAnswering([reply])).env(protocol);
  const harness = createPiHarness(readModelConnection(env), {
    cacheTtl: '5m',
    prices: {},
    retryDelayMs: 1,
    stallMs: 30_000,
  });
  const { transcript, settled } = await observeRun(harness, { model: env.PRAGENT_MODEL, admits: 1 });
  return { ...transcript.find(({ type }) => type === 'error'), usage: settled[0] };
}

// https://platform.claude.com/docs/en/api/errors
const anthropic = (type, message, more) => ({
  body: { type: 'error', error: { type, message, ...more }, request_id: 'req_1' },
});
// https://developers.openai.com/api/docs/guides/error-codes
const openai = (code, message, more) => ({
  body: { error: { message, type: 'invalid_request_error', param: null, code, ...more } },
});
// https://ai.google.dev/gemini-api/docs/troubleshooting
const google = (status, message, details) => ({ body: { error: { message, status, details } } });
// https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_ConverseStream.html
const bedrock = (type, message) => ({
  body: { message },
  headers: { 'x-amzn-errortype': `${type}:http://internal.amazon.com/` },
});
const mistral = (type, message) => ({ body: { object: 'error', message, type, param: null } });

const quota = (quotaId) => [
  { '@type': 'type.googleapis.com/google.rpc.QuotaFailure', violations: [{ quotaId }] },
  { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0.02s' },
];
const OVER_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
const innererror = {
  code: 'ResponsibleAIPolicyViolation',
  content_filter_result: { hate: { filtered: false }, jailbreak: { detected: true, filtered: true } },
};

const ERRORS = {
  'anthropic-messages': [
    [529, 'transient', anthropic('overloaded_error', 'Overloaded')],
    [
      429,
      'transient',
      anthropic('rate_limit_error', 'Number of request tokens has exceeded your per-minute rate limit'),
    ],
    [
      429,
      'permanent',
      anthropic('rate_limit_error', 'Access is paused.', { details: { error_code: 'enforced_spend_limit_reached' } }),
    ],
    [400, 'permanent', anthropic('invalid_request_error', 'You have reached your specified API usage limits.')],
    [402, 'permanent', anthropic('billing_error', 'Your credit balance is too low.')],
    [401, 'permanent', anthropic('authentication_error', 'invalid x-api-key')],
    [404, 'model_gone', anthropic('not_found_error', 'model: claude-3-opus-20240229')],
    [400, 'refusal', anthropic('invalid_request_error', 'Output blocked by content filtering policy')],
    [400, 'overflow', anthropic('invalid_request_error', 'prompt is too long: 201234 tokens > 200000 maximum')],
    [413, 'overflow', anthropic('request_too_large', 'Request exceeds the maximum size')],
  ],
  'openai-responses': [
    [429, 'transient', openai('rate_limit_exceeded', 'Rate limit reached for gpt-5.4 on tokens per min (TPM).')],
    [
      429,
      'overflow',
      openai(
        'rate_limit_exceeded',
        'Request too large for gpt-5.4 on tokens per min (TPM): Limit 30000, Requested 52000.',
      ),
    ],
    ...[
      'insufficient_quota',
      'credit_balance_exhausted',
      'organization_usage_limit_exceeded',
      'project_spend_limit_exceeded',
    ].map((code) => [429, 'permanent', openai(code, 'See your settings.')]),
    [
      404,
      'model_gone',
      openai('model_not_found', 'The model `gpt-4-32k` does not exist or you do not have access to it.'),
    ],
    [400, 'model_gone', openai('model_not_found', "The requested model 'gpt-9' does not exist.")],
    [
      400,
      'refusal',
      openai('invalid_prompt', 'Invalid prompt: your prompt was flagged as potentially violating our usage policy.'),
    ],
    [400, 'overflow', openai('context_length_exceeded', 'Your input exceeds the context window of this model.')],
    [
      400,
      'permanent',
      openai('unsupported_parameter', "Unsupported parameter: 'top_p' is not supported with this model."),
    ],
  ],
  'azure-openai-responses': [
    [
      400,
      'refusal',
      openai('content_filter', 'The response was filtered', { innererror }),
      '(content_filter: jailbreak)',
    ],
    [404, 'model_gone', openai('DeploymentNotFound', 'The API deployment for this resource does not exist.')],
    [410, 'model_gone', openai('ModelDeprecated', 'The model has been retired.')],
    [
      429,
      'transient',
      openai('429', 'Requests have exceeded token rate limit of your current OpenAI S0 pricing tier.'),
    ],
  ],
  'openai-completions': [
    [404, 'model_gone', { body: { error: 'model "llama9" not found, try pulling it first' } }, 'try pulling it'],
    [400, 'model_gone', openai('model_decommissioned', 'The model `llama3-70b-8192` has been decommissioned.')],
    [400, 'model_gone', openai('400', 'Invalid model name passed in model=smart.')],
    [400, 'transient', openai('tool_use_failed', 'Failed to call a function. Please adjust your prompt.')],
    [
      400,
      'permanent',
      openai('400', 'Budget has been exceeded! Current cost: 10.2, Max budget: 10.0', { type: 'budget_exceeded' }),
    ],
    [
      429,
      'permanent',
      openai('429', `litellm.RateLimitError: ${OVER_QUOTA} See https://platform.openai.com/docs/guides/error-codes.`),
    ],
    [
      502,
      'transient',
      openai(502, 'Provider returned error', { metadata: { raw: '{"error":{"message":"Upstream is down"}}' } }),
      'Upstream is down',
    ],
    [
      400,
      'permanent',
      { body: [google('INVALID_ARGUMENT', 'API key not valid.').body] },
      'API key not valid. (INVALID_ARGUMENT)',
    ],
  ],
  'google-generative-ai': [
    [429, 'transient', google('RESOURCE_EXHAUSTED', OVER_QUOTA, quota('GenerateRequestsPerMinutePerProjectPerModel'))],
    [429, 'permanent', google('RESOURCE_EXHAUSTED', OVER_QUOTA, quota('GenerateRequestsPerDayPerProjectPerModel'))],
    [429, 'permanent', google('RESOURCE_EXHAUSTED', 'Your project has exceeded its monthly spending cap.')],
    [503, 'transient', google('UNAVAILABLE', 'The model is overloaded. Please try again later.')],
    [404, 'model_gone', google('NOT_FOUND', 'models/gemini-1.5-pro is not found for API version v1beta.')],
    [
      400,
      'overflow',
      google(
        'INVALID_ARGUMENT',
        'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).',
      ),
    ],
  ],
  'google-vertex': [
    [429, 'transient', google('RESOURCE_EXHAUSTED', 'Resource exhausted. Please try again later.')],
    [
      404,
      'model_gone',
      google('NOT_FOUND', 'Publisher Model `gemini-1.5-pro` was not found or your project does not have access to it.'),
    ],
    [
      403,
      'permanent',
      google(
        'PERMISSION_DENIED',
        "Permission 'aiplatform.endpoints.predict' denied on resource (or it may not exist).",
      ),
    ],
  ],
  'mistral-conversations': [
    [429, 'transient', mistral('service_tier_capacity_exceeded', 'Service tier capacity exceeded for this model.')],
    [400, 'model_gone', mistral('invalid_model', 'Invalid model: mistral-tiny-2312')],
    [
      400,
      'overflow',
      mistral(
        'invalid_request_error',
        'Prompt contains 140000 tokens, too large for model with 131072 maximum context length',
      ),
    ],
  ],
  'bedrock-converse-stream': [
    [429, 'transient', bedrock('ThrottlingException', 'Too many tokens, please wait before trying again.')],
    [429, 'permanent', bedrock('ThrottlingException', 'Too many tokens per day, please wait before trying again.')],
    [424, 'transient', bedrock('ModelErrorException', 'The system encountered an unexpected error during processing.')],
    [408, 'transient', bedrock('ModelTimeoutException', 'Model has timed out in processing the request.')],
    [403, 'permanent', bedrock('AccessDeniedException', 'No access to the model.'), 'model. (AccessDeniedException)'],
    [404, 'model_gone', bedrock('ResourceNotFoundException', 'This model version has reached the end of its life.')],
    [400, 'model_gone', bedrock('ValidationException', 'The provided model identifier is invalid.')],
    [400, 'overflow', bedrock('ValidationException', 'Input is too long for requested model.')],
  ],
};

describe.each(Object.entries(ERRORS))('an error over %s', (protocol, errors) => {
  it.each(
    errors.map(([status, kind, reply, words]) => [
      status,
      words ?? (reply.body.error ?? reply.body).message,
      kind,
      reply,
    ]),
  )('%i "%s" is %s', async (status, words, kind, reply) => {
    expect(await faultOf(protocol, { status, ...reply })).toMatchObject({
      kind,
      status,
      detail: expect.stringContaining(words),
      usage: 'unbilled',
    });
  });
});

describe('an error inside a stream', () => {
  const failed = (code, message) => ({
    type: 'response.failed',
    response: { status: 'failed', error: { code, message } },
  });

  it.each([
    ['anthropic-messages', anthropic('overloaded_error', 'Overloaded').body, { kind: 'transient' }],
    [
      'openai-responses',
      failed('rate_limit_exceeded', 'Please try again in 11ms.'),
      { kind: 'transient', retryAfterMs: 11 },
    ],
    [
      'openai-responses',
      failed('bio_policy', 'Not allowed.'),
      { kind: 'refusal', detail: 'Not allowed. (bio_policy)' },
    ],
    ['openai-responses', { type: 'error', ...openai('insufficient_quota', 'Pay.').body }, { kind: 'permanent' }],
    [
      'openai-responses',
      { type: 'error', code: 'context_length_exceeded', message: 'Too long.' },
      { kind: 'overflow' },
    ],
    [
      'openai-completions',
      { error: { code: 404, message: 'No endpoints found for acme/old.' } },
      { kind: 'model_gone' },
    ],
  ])('over %s, %j, is %j', async (protocol, event, fault) => {
    const reply = {
      status: 200,
      headers: { 'content-type': 'text/event-stream' },
      body: `data: ${JSON.stringify(event)}\n\n`,
    };

    expect(await faultOf(protocol, reply)).toMatchObject(fault);
  });

  it('may be bare JSON after the events, from Gemini', async () => {
    const error = JSON.stringify({ error: { code: 503, message: 'High demand.', status: 'UNAVAILABLE' } }, null, 2);
    const body = `data: {"candidates":[{"content":{"parts":[{"text":"So"}]}}]}\r\n\r\n${error}\n`;

    expect(await faultOf('google-generative-ai', { status: 200, body })).toMatchObject({
      kind: 'transient',
      detail: 'High demand. (UNAVAILABLE)',
    });
  });
});

describe('a retry hint', () => {
  const NOW = Date.parse('2026-03-01T12:00:00Z');
  const limits = (prefix, entries) =>
    Object.fromEntries(Object.entries(entries).map(([name, value]) => [prefix + name, value]));

  it.each([
    [{ 'retry-after': '7' }, '', 7000],
    [{ 'retry-after': 'Sun, 01 Mar 2026 12:00:30 GMT' }, '', 30_000],
    [{ 'retry-after': '2', 'retry-after-ms': '1500' }, '', 1500],
    [{ 'x-ms-retry-after-ms': '250' }, '', 250],
    [{ 'retry-after': 'soon' }, '', undefined],
    [{ 'retry-after': '-1' }, '', undefined],
    [{}, JSON.stringify(google('RESOURCE_EXHAUSTED', 'Please retry in 9s.', [{ retryDelay: '34.5s' }]).body), 34_500],
    [{}, JSON.stringify({ error: { message: '{"retryDelay": "4s"}' } }), 4000],
    [{}, 'Please try again in 1m2.5s. Visit the docs.', 62_500],
    [{}, 'Please retry after 6 seconds.', 6000],
    [{}, 'Try again in 5 minutes.', undefined],
    [
      limits('x-ratelimit-', {
        'remaining-requests': '0',
        'reset-requests': '1s',
        'remaining-tokens': '900',
        'reset-tokens': '6m0s',
      }),
      '',
      1000,
    ],
    [
      limits('x-ratelimit-', {
        'remaining-requests': '9',
        'reset-requests': '2h',
        'remaining-tokens': '900',
        'reset-tokens': '20ms',
      }),
      '',
      20,
    ],
    [
      limits('anthropic-ratelimit-', { 'input-tokens-remaining': '0', 'input-tokens-reset': '2026-03-01T12:00:12Z' }),
      '',
      12_000,
    ],
    [{ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(NOW + 3000) }, '', 3000],
  ])('in %j %s is %s ms', (headers, body, wait) => {
    jest.spyOn(Date, 'now').mockReturnValue(NOW);

    expect(retryHintMs(body, new Headers(headers), 429)).toBe(wait);
  });

  it("reaches the fault, but a limit's reset says nothing of an outage", async () => {
    const limited = { status: 429, ...google('RESOURCE_EXHAUSTED', OVER_QUOTA, quota('PerMinute')) };
    const down = { status: 500, headers: { 'x-ratelimit-reset-tokens': '6m0s' } };

    expect((await faultOf('google-generative-ai', limited)).retryAfterMs).toBe(20);
    expect((await faultOf('openai-responses', down)).retryAfterMs).toBeUndefined();
  });

  it.each([
    [500, 'false', 'permanent'],
    [400, 'true', 'transient'],
  ])('makes a %i with x-should-retry: %s %s', async (status, advice, kind) => {
    expect((await faultOf('anthropic-messages', { status, headers: { 'x-should-retry': advice } })).kind).toBe(kind);
  });
});
