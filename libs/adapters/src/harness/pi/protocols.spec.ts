import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { modelAnswering, observeRun, read, submit } from '@pragent/testing/harness-run';
import { typeErrorsOf } from '@pragent/testing/makers-types';
import { PROTOCOLS } from '@pragent/testing/scripted-model';
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { readModelConnection } from '../shared/model-connection';
import { watchedFetch } from '../shared/watch-fetch';
import { createPiHarness } from '.';

globalThis.fetch = watchedFetch(globalThis.fetch);

const ANSWER = { calls: [submit()] };
const THOUGHT = 'The caller may pass “nothing”, so I need to see it.\n';

/** Gives each failed attempt as `faults`, and what the provider was asked as `requests`. */
async function run(protocol, script, { options, ...request } = {}) {
  const provider = await modelAnswering(script);
  const connection = readModelConnection({ PRAGENT_API: protocol, ...provider.env(protocol) });
  const harness = createPiHarness(connection, {
    cacheTtl: '5m',
    prices: {},
    retryDelayMs: 1,
    stallMs: 30_000,
    ...options,
  });
  const result = await observeRun(harness, { model: provider.env(protocol).PRAGENT_MODEL, ...request });
  return { ...result, requests: provider.requests, faults: result.transcript.filter(({ type }) => type === 'error') };
}

const events = (...data) => ({
  status: 200,
  headers: { 'content-type': 'text/event-stream' },
  body: data.map((item) => (typeof item === 'string' ? item : `data: ${JSON.stringify(item)}\n\n`)).join(''),
});

const deltas = (...all) =>
  events(...all.map((delta) => ({ choices: [{ delta }] })), { choices: [{ finish_reason: 'stop' }] });
const candidate = (fields) => events({ candidates: [fields] });

/** Parallel calls, a tool's error, reasoning without text, an empty message and its repair. */
const LONG_RUN = [
  { thinking: THOUGHT, redacted: true, text: 'Looking.', calls: [read(), read('b.ts')] },
  { thinking: '', text: '\n\n', calls: [{ name: 'bash' }] },
  { thinking: THOUGHT },
  ANSWER,
];

describe('reasoning', () => {
  it.each([
    ...PROTOCOLS.map((protocol) => [protocol, undefined]),
    ...['claude-opus-5', 'anthropic/claude-opus-5', 'gemini-3.1-pro-preview'].map((id) => ['openai-completions', id]),
    ['azure-openai-responses', 'review-deployment'],
  ])('goes back unchanged over %s (%s)', async (protocol, model) => {
    const result = await run(protocol, LONG_RUN, { ...(model && { model }) });

    expect(result.faults).toEqual([]);
    expect(result.answer).toEqual(['a bug']);
    expect(result.requests.map(({ step }) => step)).toEqual([1, 2, 3, 4]);
    expect(result.requests[1].toolResults).toEqual(['contents of a.ts', 'contents of b.ts']);
    expect(result.settled).toEqual(result.requests.map(({ usage }) => usage));
  });

  it.each([
    ['anthropic-messages', /signed-1/],
    ['bedrock-converse-stream', /(?<="redactedContent":")..../],
    ['openai-responses', /(?<="encrypted_content":")..../],
    ['google-generative-ai', /(?<="thoughtSignature":")..../],
    ['openai-completions', /The caller/],
  ])('that was changed is rejected by the scripted model over %s', async (protocol, part) => {
    const { requests } = await run(protocol, LONG_RUN);
    const { path, headers, raw } = requests[1];
    const ask = (body) =>
      fetch(`http://${headers.host}${path}`, { method: 'POST', headers: { authorization: 'Bearer a' }, body });

    expect([(await ask(raw)).status, (await ask(raw.replace(part, 'AAAA'))).status]).toEqual([200, 400]);
  });

  it.each(['openai-responses', 'azure-openai-responses'])(
    'is carried along over %s, not stored or summarised',
    async (protocol) => {
      const { body } = (await run(protocol, LONG_RUN)).requests[1];

      expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
      expect(body.reasoning).toEqual({ effort: 'medium' });
      expect(body.input[2]).toMatchObject({ type: 'reasoning', encrypted_content: expect.any(String) });
    },
  );

  it('is not doubled when LiteLLM repeats it beside the signature', async () => {
    const block = (thinking, signature) => ({ thinking_blocks: [{ type: 'thinking', thinking, signature }] });
    const first = deltas(block('One '), block('thought.'), block('One thought.', 'a'), block('Two.'), block('', 'b'));
    const { requests } = await run('openai-completions', [first, ANSWER]);

    expect(requests[1].body.messages[2].thinking_blocks).toEqual([
      { type: 'thinking', thinking: 'One thought.', signature: 'a' },
      { type: 'thinking', thinking: 'Two.', signature: 'b' },
    ]);
  });

  it('that came without its content is not named later, since nothing is stored', async () => {
    const { answer, requests } = await run('openai-responses', LONG_RUN, { model: 'gpt-4.1' });

    expect(answer).toEqual(['a bug']);
    expect(requests[3].raw).not.toMatch(/"(rs|fc|msg)_/);
  });
});

it("writes requests that fit the types in their makers' SDKs", async () => {
  const sent = [];
  const variants = [
    ...PROTOCOLS.map((protocol) => [protocol, undefined]).filter(([protocol]) => protocol !== 'openai-completions'),
    ['openai-responses', 'gpt-5.6'],
    ['google-generative-ai', 'gemini-2.5-pro'],
    ['mistral-conversations', 'mistral-small-latest'],
    ['openai-completions', 'gpt-5.2'],
    ['openai-completions', 'qwen3'],
  ];
  for (const [protocol, model] of variants) {
    // Chat completions has no reasoning of OpenAI's own.
    const script = LONG_RUN.map((reply) =>
      protocol === 'openai-completions' ? { ...reply, thinking: undefined } : reply,
    );
    const { requests } = await run(protocol, script, {
      ...(model && { model }),
      effort: 'high',
      options: { cacheTtl: '1h' },
    });
    sent.push(requests[0], requests[3]);
  }
  const misspelt = sent.map(({ protocol, raw }) => ({
    protocol,
    body: JSON.parse(raw.replace('"role"', '"rule":1,"role"')),
  }));
  const errors = await typeErrorsOf([...sent, ...misspelt]);

  expect(errors.slice(0, sent.length).flat()).toEqual([]);
  expect(errors.slice(sent.length).filter((found) => found.length === 0)).toEqual([]);
});

describe('effort', () => {
  const budget = (thinkingBudget) => ({ includeThoughts: true, thinkingBudget });
  const level = (thinkingLevel) => ({ includeThoughts: true, thinkingLevel });

  it.each([
    ['bedrock-converse-stream', 'us.anthropic.claude-sonnet-5', 'low', { effort: 'low' }],
    ['bedrock-converse-stream', 'us.anthropic.claude-haiku-4-5-20251001-v1:0', 'low', undefined],
    ['openai-responses', 'gpt-5.5', 'low', { effort: 'low' }],
    ['openai-responses', 'gpt-4.1', 'low', undefined],
    ['azure-openai-responses', 'gpt-5.5', undefined, { effort: 'medium' }],
    ['azure-openai-responses', 'review-deployment', 'high', { effort: 'high' }],
    ['azure-openai-responses', 'review-deployment', undefined, undefined],
    ['openai-completions', 'gpt-5.2', 'high', 'high'],
    ['openai-completions', 'gpt-5.4', 'high', undefined],
    ['openai-completions', 'gpt-5.6', 'high', 'none'],
    ['openai-completions', 'gpt-4o', 'high', undefined],
    ['openai-completions', 'o3', 'high', 'high'],
    ['openai-completions', 'gpt-oss:20b', 'low', 'low'],
    ['openai-completions', 'claude-opus-5', 'low', 'low'],
    ['openai-completions', 'claude-haiku-4-5', 'low', undefined],
    ['google-generative-ai', 'gemini-2.0-flash', 'high', undefined],
    ['google-generative-ai', 'gemini-2.5-pro', 'low', budget(2048)],
    ['google-generative-ai', 'gemini-2.5-pro', 'high', budget(8192)],
    ['google-generative-ai', 'gemini-3-pro-preview', 'medium', level('HIGH')],
    ['google-vertex', 'gemini-3.5-flash', 'low', level('LOW')],
    ['mistral-conversations', 'mistral-medium-2604', 'high', 'high'],
    ['mistral-conversations', 'codestral-latest', 'high', undefined],
  ])('over %s, for %s, at %s is sent as %j', async (protocol, model, effort, expected) => {
    const { ok, requests } = await run(protocol, [ANSWER], { model, effort });
    const [{ body }] = requests;

    expect([ok, requests.length]).toEqual([true, 1]);
    expect(
      body.reasoning ??
        body.reasoning_effort ??
        body.prompt_mode ??
        body.generationConfig?.thinkingConfig ??
        body.additionalModelRequestFields?.output_config,
    ).toEqual(expected);
  });

  it.each([
    ['openai-completions', 'llama3.2', 'reasoning_effort', '"llama3.2" does not support thinking'],
    [
      'azure-openai-responses',
      'quick',
      'reasoning":',
      "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
    ],
    ['azure-openai-responses', 'quick', 'include', 'Encrypted content is not supported with this model.'],
    [
      'anthropic-messages',
      'claude-opus-5',
      'eager_input',
      'tools.0.custom.eager_input_streaming: Extra inputs are not permitted',
    ],
  ])('over %s, once %s has refused %s, is asked for without it', async (protocol, model, field, message) => {
    const script = ({ raw, step }) => {
      if (raw.includes(`"${field}`)) return { status: 400, body: { error: { message } } };
      return step === 1 ? { calls: [read()] } : ANSWER;
    };
    const { answer, requests, faults } = await run(protocol, script, { model, effort: 'high' });

    expect([answer, faults]).toEqual([['a bug'], []]);
    expect(requests.map(({ step }) => step)).toEqual([1, 1, 2]);
  });

  it('is not blamed for ever for an error that goes on without it', async () => {
    const refusal = {
      status: 400,
      body: { error: { message: 'Unrecognized request argument supplied: reasoning_effort' } },
    };
    const { failure, requests } = await run('openai-completions', [refusal], { effort: 'high' });

    expect([failure.status, requests.length]).toEqual([400, 2]);
  });
});

describe("Gemini's calls", () => {
  const call = (path, id) => ({ functionCall: { id, name: 'read_file', args: { path } } });

  it('get their results under the ids that they had, and under none otherwise', async () => {
    const calling = (...parts) => candidate({ content: { role: 'model', parts }, finishReason: 'STOP' });
    const script = [calling(call('a.ts', 'x1'), call('b.ts', 'x2')), calling(call('c.ts'), call('c.ts')), ANSWER];
    const { requests, calls } = await run('google-generative-ai', script, { model: 'gemini-2.0-flash' });
    const results = requests[2].body.contents.flatMap(({ parts }) =>
      parts.flatMap((part) => part.functionResponse ?? []),
    );

    expect(calls).toHaveLength(4);
    expect(results.map(({ id }) => id)).toEqual(['x1', 'x2', undefined, undefined]);
  });

  it.each([[{}], [{ id: '' }], [{ id: 'same', index: 0 }]])(
    'stay apart over chat completions with %j',
    async (fields) => {
      const tool_calls = ['a.ts', 'b.ts'].map((path) => ({
        ...fields,
        function: { name: 'read_file', arguments: JSON.stringify({ path }) },
      }));
      const { calls, requests } = await run('openai-completions', [deltas({ tool_calls }), ANSWER]);
      const [asked, ...results] = requests[1].body.messages.slice(2);

      expect(calls).toEqual([{ path: 'a.ts' }, { path: 'b.ts' }]);
      expect(new Set(asked.tool_calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
      expect(results.map((result) => result.tool_call_id)).toEqual(asked.tool_calls.map(({ id }) => id));
    },
  );

  it.each([
    ['google-generative-ai', { calls: [submit([])], stop: 'malformed_call' }],
    [
      'google-vertex',
      candidate({
        content: {},
        finishReason: 'MALFORMED_FUNCTION_CALL',
        finishMessage: 'Malformed function call: submit_review(',
      }),
    ],
    [
      'openai-completions',
      events({ choices: [{ delta: {}, finish_reason: 'function_call_filter: MALFORMED_FUNCTION_CALL' }] }),
    ],
    ['bedrock-converse-stream', { calls: [submit([])], stop: 'malformed_call' }],
  ])('are asked for again when malformed, and never pass, over %s', async (protocol, malformed) => {
    expect((await run(protocol, [malformed, ANSWER])).answer).toEqual(['a bug']);
    expect((await run(protocol, [malformed])).failure.detail).toMatch(/could not read.*malformed/i);
  });
});

describe('a refusal', () => {
  const filtered = { hate: { filtered: false, severity: 'safe' }, violence: { filtered: true, severity: 'high' } };
  const blocked = [{ category: 'HARM_CATEGORY_DANGEROUS_CONTENT', probability: 'HIGH', blocked: true }];
  const incomplete = {
    incomplete_details: { reason: 'content_filter' },
    content_filters: [{ blocked: true, content_filter_results: filtered }],
  };

  it.each([
    ['anthropic-messages', { stop: 'refusal' }, '(refusal): cyber: I cannot help with that.'],
    ['openai-responses', { stop: 'refusal' }, '(refusal): I cannot help with that.'],
    ['openai-completions', { stop: 'refusal' }, '(refusal): I cannot help with that.'],
    [
      'openai-completions',
      events({ choices: [{ finish_reason: 'content_filter', content_filter_results: filtered }] }),
      '(content_filter): violence',
    ],
    [
      'openai-completions',
      events({ choices: [{ finish_reason: 'stop', native_finish_reason: 'refusal' }] }),
      '(refusal).',
    ],
    [
      'azure-openai-responses',
      events({ type: 'response.incomplete', response: incomplete }),
      '(content_filter): violence',
    ],
    ['google-generative-ai', { stop: 'refusal' }, '(PROHIBITED_CONTENT).'],
    [
      'google-generative-ai',
      candidate({ finishReason: 'SAFETY', safetyRatings: blocked }),
      '(SAFETY): HARM_CATEGORY_DANGEROUS_CONTENT',
    ],
    [
      'google-vertex',
      events({ promptFeedback: { blockReason: 'OTHER', blockReasonMessage: 'No.' } }),
      '(prompt blocked: OTHER): No.',
    ],
    ['bedrock-converse-stream', { stop: 'refusal' }, '(guardrail_intervened): I cannot help with that.'],
    ['bedrock-converse-stream', { stop: 'content_filter' }, '(content_filtered).'],
  ])("over %s gives the provider's reason (%#)", async (protocol, reply, reason) => {
    const { ok, faults } = await run(protocol, [{ ...ANSWER, ...reply }]);

    expect(ok).toBe(false);
    expect(faults).toMatchObject([{ kind: 'refusal', detail: `The provider refused to answer ${reason}` }]);
  });
});

describe('an interrupted call', () => {
  const shared = 'const total = price * count;\n'.repeat(1000);
  const text = 'Looking at the callers. '.repeat(100);

  it.each(PROTOCOLS.flatMap((protocol) => ['overloaded', 'cut'].map((fault) => [protocol, fault])))(
    'over %s (%s) costs about what it sent and received',
    async (protocol, fault) => {
      const { answer, settled, requests } = await run(protocol, [{ text, fault }, ANSWER], { shared });
      const prompt = ({ input, cacheRead, cacheWrite }) => input + cacheRead + cacheWrite;

      expect(answer).toEqual(['a bug']);
      expect(prompt(settled[0]) / prompt(requests[0].usage)).toBeCloseTo(1.1, 0);
      expect(settled[0].output / requests[0].usage.output).toBeCloseTo(1.1, 0);
    },
  );

  it('keeps the usage that the stream had reported, even when it breaks inside an event', async () => {
    const usage = { input_tokens: 7, cache_read_input_tokens: 9000, output_tokens: 1 };
    const broken = events({ type: 'message_start', message: { usage } }, 'data: {"type":"content_bl');

    expect((await run('anthropic-messages', [broken, ANSWER], { shared })).settled[0]).toEqual({
      input: 7,
      output: 1,
      reasoning: 0,
      cacheRead: 9000,
      cacheWrite: 0,
    });
  });

  it("builds on the last step's count", async () => {
    const script = [{ calls: [read()], usage: { input: 50_000, output: 100 } }, { fault: 'reset' }, ANSWER];

    expect((await run('openai-completions', script)).settled[1]).toMatchObject({ input: 50_105, output: 0 });
  });

  it.each(['openai-responses', 'openai-completions', 'google-vertex', 'bedrock-converse-stream'])(
    'over %s costs nothing when the error came before any output',
    async (protocol) => {
      expect((await run(protocol, [{ fault: 'overloaded' }, ANSWER])).settled[0]).toBe('unbilled');
    },
  );
});

it("waits for a silent provider past fetch's own timeouts, when the stall timeout says so", async () => {
  const usual = getGlobalDispatcher();
  const impatient = new Agent({ headersTimeout: 1, bodyTimeout: 1 });
  const asked = [];
  const recording = (dispatch) => (options, handler) => asked.push(options) && dispatch(options, handler);
  setGlobalDispatcher(impatient.compose(recording));
  // undici looks at its timers twice a second.
  const slow = () => sleep(1200, ANSWER);
  const result = await run('openai-completions', slow, { options: { stallMs: 2 ** 32 } }).finally(() =>
    setGlobalDispatcher(usual),
  );
  await impatient.close();

  expect([result.answer, result.faults]).toEqual([['a bug'], []]);
  expect(asked).toMatchObject([{ headersTimeout: 0, bodyTimeout: 0 }]);
});

describe('a prompt that the server cut', () => {
  const code = (lines) =>
    Array.from({ length: lines }, (_, line) => `${line} +  const total = price(item) * count;`).join('\n');
  const counting = (input, reply = ANSWER) => ({ ...reply, usage: { input, output: 10 } });

  it.each([
    ['openai-completions', 2000, 4096],
    ['openai-completions', 500, 4096],
    ['openai-completions', 400, 2050],
    ['openai-completions', 2000, 100],
    ['openai-responses', 2000, 6000],
    ['anthropic-messages', 2000, 6000],
  ])('is an overflow over %s, when %i lines count as %i tokens', async (protocol, lines, input) => {
    const { failure, settled } = await run(protocol, [counting(input)], { shared: code(lines) });

    expect(failure).toEqual({
      kind: 'context_overflow',
      detail: expect.stringMatching(`only ${input} tokens.*OLLAMA_CONTEXT_LENGTH`),
    });
    expect(settled).toMatchObject([{ input }]);
  });

  it('is an overflow at a later step, where the diff is dropped to make room', async () => {
    const script = [counting(3500, { calls: [read()] }), counting(3600)];
    const onCall = () => ({ text: code(250), isError: false });

    expect((await run('openai-completions', script, { shared: code(250), onCall })).failure.kind).toBe(
      'context_overflow',
    );
  });

  it.each([
    ['blanks', `${' '.repeat(400)}x\n`.repeat(1000), { input: 4096 }],
    ['a repeated sign', `${'='.repeat(640)}\n`.repeat(300), { input: 3300 }],
    ['a repeated letter', 'A'.repeat(200_000), { input: 25_000 }],
    ['a cached prompt', code(2000), { input: 3, cacheRead: 24_000 }],
    ['a prompt written to the cache', code(2000), { input: 3, cacheWrite: 24_000 }],
    ['no usage', code(2000), {}],
  ])('is not seen in %s', async (_name, shared, usage) => {
    for (const protocol of ['anthropic-messages', 'openai-completions', 'google-vertex', 'bedrock-converse-stream']) {
      expect((await run(protocol, [{ ...ANSWER, usage }], { shared })).faults).toEqual([]);
    }
  });
});
