import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { modelAnswering, observeRun, read, submit } from '@pragent/testing/harness-run';
import { SCRIPTED_KEY } from '@pragent/testing/scripted-model';
import { readModelConnection, readModelVariable } from '../shared/model-connection';
import { watchedFetch } from '../shared/watch-fetch';
import { createPiHarness } from '.';

const plainFetch = globalThis.fetch;
globalThis.fetch = watchedFetch(plainFetch);

afterEach(() => jest.restoreAllMocks());

const ANSWER = { calls: [submit()] };
const PROTOCOLS = ['anthropic-messages', 'openai-responses', 'openai-completions'];

function review(env, request = {}, options = {}) {
  const connection = readModelConnection(env, readModelVariable(env, {}));
  const defaults = { cacheTtl: '5m', prices: {}, retryDelayMs: 1, stallMs: 30_000 };
  return observeRun(createPiHarness(connection, { ...defaults, ...options }), { model: connection.model, ...request });
}

async function bodySent(protocol, request = {}, options = {}) {
  const model = await modelAnswering([ANSWER]);
  expect((await review(model.env(protocol), request, options)).ok).toBe(true);
  return model.requests[0].body;
}

const events = (...data) => ({
  status: 200,
  headers: { 'content-type': 'text/event-stream' },
  body: data.map((item) => `${typeof item === 'string' ? item : `data: ${JSON.stringify(item)}`}\r\n\r\n`).join(''),
});

describe('caching', () => {
  it('lets five runs pay one write when four wait for the first token', async () => {
    const model = await modelAnswering(({ step }) => (step === 1 ? { calls: [read()] } : ANSWER));
    const start = (task, onEvent) =>
      review(model.env('anthropic-messages'), { shared: 'a line of the diff\n'.repeat(1000), task, onEvent });
    const followers = [];
    await start('first', ({ type, step }) => {
      if (type === 'first_token' && step === 1) followers.push(...['b', 'c', 'd', 'e'].map((task) => start(task)));
    });
    await Promise.all(followers);

    expect(model.requests.filter(({ usage }) => usage.cacheWrite > 4000)).toHaveLength(1);
    expect(model.requests.filter(({ usage }) => usage.cacheRead > 4000)).toHaveLength(9);
  });

  it('makes runs that start together each pay the write', async () => {
    const waiting = [];
    const model = await modelAnswering(
      () => new Promise((resolve) => waiting.push(resolve) === 2 && waiting.forEach((answer) => answer(ANSWER))),
    );
    const shared = 'a line of the diff\n'.repeat(1000);
    await Promise.all(['a', 'b'].map((task) => review(model.env('anthropic-messages'), { shared, task })));

    expect(model.requests.map(({ usage }) => usage.cacheWrite > 4000)).toEqual([true, true]);
  });

  it.each(['anthropic-messages', 'openai-completions'])("marks Claude's shared block over %s", async (protocol) => {
    const body = await bodySent(protocol, { model: 'claude-sonnet-5' }, { cacheTtl: '1h' });
    const cache_control = { type: 'ephemeral', ttl: '1h' };

    expect(body.messages.at(-1).content).toEqual([
      { type: 'text', text: 'The diff.', cache_control },
      { type: 'text', text: 'Look for bugs.', cache_control },
    ]);
    expect(JSON.stringify(body).match(/cache_control|prompt_cache/g)).toHaveLength(3);
  });

  it.each(['anthropic-messages', 'openai-completions'])(
    'pays Claude once for a tool result over %s',
    async (protocol) => {
      const model = await modelAnswering([{ text: 'Looking.', calls: [read(), read()] }, { calls: [read()] }, ANSWER]);
      const onCall = () => ({ text: 'a line of the file\n'.repeat(1000), isError: false });
      const { settled } = await review(model.env(protocol), { model: 'claude-opus-5', onCall }, { cacheTtl: '1h' });
      const [, second, third] = settled;

      expect(settled).toEqual(model.requests.map(({ usage }) => usage));
      expect(second.cacheWrite).toBeGreaterThan(9000);
      expect(third).toMatchObject({ input: 0, cacheRead: second.cacheWrite });
      expect(new Set(model.requests[2].raw.match(/"cache_control":{.*?}/g))).toEqual(
        new Set(['"cache_control":{"type":"ephemeral","ttl":"1h"}']),
      );
    },
  );

  it.each([
    { prompt_tokens_details: { cached_tokens: 700, cache_write_tokens: 200 } },
    { prompt_tokens_details: { cached_tokens: 700, cache_creation_tokens: 200 } },
    { prompt_tokens_details: { cached_tokens: 700 }, cache_creation_input_tokens: 200 },
    { cache_read_input_tokens: 700, cache_creation_input_tokens: 200 },
  ])("reads a gateway's usage from %j", async (fields) => {
    const usage = { prompt_tokens: 1000, completion_tokens: 5, total_tokens: 1005, ...fields };
    const model = await modelAnswering([events({ choices: [{ delta: {}, finish_reason: 'length' }], usage })]);

    expect((await review(model.env(), { admits: 1 })).settled).toEqual([
      { input: 100, output: 5, reasoning: 0, cacheRead: 700, cacheWrite: 200 },
    ]);
  });

  it('gives OpenAI one key for each prefix', async () => {
    const keyFor = async (request) => (await bodySent('openai-responses', request)).prompt_cache_key;
    const key = await keyFor({});

    expect(key).toMatch(/^\w{32}$/);
    expect(await keyFor({ task: 'Another skill.' })).toBe(key);
    expect(await keyFor({ shared: 'Another diff.' })).not.toBe(key);
  });

  it.each([
    ['gpt-5.5', undefined],
    ['gpt-5.6', { mode: 'explicit' }],
  ])('gives %s the breakpoint %j', async (model, breakpoint) => {
    const { input } = await bodySent('openai-responses', { model });

    expect(input[1].content.map((block) => block.prompt_cache_breakpoint)).toEqual([breakpoint, undefined]);
  });

  it.each(PROTOCOLS.slice(1))('counts no token twice over %s', async (protocol) => {
    const usage = { input: 1, output: 20, reasoning: 300, cacheRead: 4000, cacheWrite: 50_000 };
    const model = await modelAnswering([{ ...ANSWER, usage }]);

    expect((await review(model.env(protocol))).settled).toEqual([usage]);
  });
});

describe('a request', () => {
  const adaptive = { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'low' } };

  it.each([
    ['claude-opus-5', adaptive],
    ['claude-sonnet-4-6', adaptive],
    ['claude-haiku-4-5', {}],
    ['claude-sonnet-4-5-20250929', {}],
  ])('to %s has only the settings that it accepts', async (model, settings) => {
    const body = await bodySent('anthropic-messages', { model, effort: 'low' });
    const { system, messages, tools } = body;

    expect(body).toEqual({ model, system, messages, tools, stream: true, max_tokens: 16_384, ...settings });
  });

  it('to OpenAI carries the effort, medium by default, and stores nothing', async () => {
    expect(await bodySent('openai-responses')).toMatchObject({ reasoning: { effort: 'medium' }, store: false });
    expect(await bodySent('openai-responses', { effort: 'high' })).toMatchObject({ reasoning: { effort: 'high' } });
  });

  it('to any other endpoint is plain', async () => {
    const body = await bodySent('openai-completions', {}, { cacheTtl: '1h' });

    expect(Object.keys(body).sort()).toEqual(['max_tokens', 'messages', 'model', 'stream', 'stream_options', 'tools']);
    expect(body.messages[0].role).toBe('system');
  });

  it("keeps the output within the model's maximum and a small window", async () => {
    expect((await bodySent('anthropic-messages', { model: 'claude-3-haiku-20240307' })).max_tokens).toBe(4096);
    expect((await bodySent('openai-completions', {}, { contextLimit: 8000 })).max_tokens).toBe(2000);
  });

  it('returns a signed thinking block without text to Claude', async () => {
    const model = await modelAnswering([{ thinking: '', calls: [read()] }, ANSWER]);
    await review(model.env('anthropic-messages'));

    expect(model.requests[1].body.messages[1].content[0]).toEqual({
      type: 'thinking',
      thinking: '',
      signature: 'signed-1',
    });
  });

  it('reaches Anthropic at a base URL without /v1', async () => {
    const model = await modelAnswering([ANSWER]);

    expect((await review({ ...model.env('anthropic-messages'), PRAGENT_BASE_URL: model.url })).ok).toBe(true);
  });
});

describe.each(PROTOCOLS)('credentials over %s', (protocol) => {
  it.each([SCRIPTED_KEY, ''])('are only the given key (%j), at the given endpoint', async (key) => {
    const [model, elsewhere] = [await modelAnswering([ANSWER]), await modelAnswering([ANSWER])];
    const names = ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'OPENAI_ORG_ID', 'GITHUB_TOKEN'];
    jest.replaceProperty(process, 'env', {
      ...Object.fromEntries(names.map((name) => [name, 'ambient'])),
      ANTHROPIC_BASE_URL: elsewhere.url,
      OPENAI_BASE_URL: `${elsewhere.url}/v1`,
    });

    for (const provider of [{}, { PRAGENT_PROVIDER: 'github-copilot', PRAGENT_API: protocol }]) {
      await review({ ...model.env(protocol), ...provider, PRAGENT_API_KEY: key });
    }

    expect(model.requests).toHaveLength(2);
    for (const { headers } of model.requests) {
      expect(JSON.stringify(headers)).not.toContain('ambient');
      expect(headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', '')).toBe(key || undefined);
    }
  });
});

describe('a connection error', () => {
  it('names a refused connection, and costs nothing', async () => {
    const model = await modelAnswering([ANSWER]);
    await model.close();
    const { failure, settled } = await review(model.env());

    expect(failure).toMatchObject({ attempts: 4, detail: expect.stringMatching(`${model.url}.*ECONNREFUSED`) });
    expect(settled).toEqual(Array(4).fill('unbilled'));
  });

  it('names a failed TLS handshake', async () => {
    const model = await modelAnswering([ANSWER]);
    const { failure } = await review({ ...model.env(), PRAGENT_BASE_URL: model.url.replace('http', 'https') });

    expect(failure.detail).toContain('ERR_SSL_');
  });
});

describe('a chat-completions stream', () => {
  const call = (id, { name, args }) => ({ index: 0, id, function: { name, arguments: JSON.stringify(args) } });
  const whole = (...tool_calls) => ({ choices: [{ delta: { tool_calls }, finish_reason: 'tool_calls' }] });

  it('may be one chunk after comments, with one index for all calls', async () => {
    const first = events(': waiting', whole(call('a', read('a.ts')), call('b', read('b.ts'))), 'data: [DONE]');
    const model = await modelAnswering([first, ANSWER]);

    expect(await review(model.env())).toMatchObject({ ok: true, calls: [{ path: 'a.ts' }, { path: 'b.ts' }] });
  });

  it('is not trusted after an event that cannot be read', async () => {
    const model = await modelAnswering([events('data: {"choi', whole(call('a', submit([])))), ANSWER]);

    expect((await review(model.env())).answer).toEqual(['a bug']);
  });

  it.each([
    [{ code: 'insufficient_quota', message: 'Pay' }, 'provider_error'],
    [{ code: 401, message: 'Bad key' }, 'provider_error'],
    [{ code: 'context_length_exceeded', message: 'Too long' }, 'context_overflow'],
  ])('is not retried after the error %j', async (error, kind) => {
    const model = await modelAnswering([events({ error })]);

    expect((await review(model.env())).failure).toMatchObject({ kind, detail: expect.stringContaining(error.message) });
    expect(model.requests).toHaveLength(1);
  });
});

describe('watchedFetch', () => {
  it('must be installed before anything is sent', async () => {
    const model = await modelAnswering([ANSWER]);
    jest.spyOn(globalThis, 'fetch').mockImplementation(plainFetch);

    expect((await review(model.env())).failure.detail).toContain('watchedFetch');
    expect(model.requests).toEqual([]);
  });

  it('leaves alone what listeners and tools fetch during a run', async () => {
    const model = await modelAnswering([{ calls: [read()] }, ANSWER]);
    const fetched = [];
    const fetchText = () => fetched.push(fetch('data:,mine').then((response) => response.text()));
    const { events } = await review(model.env(), { onEvent: fetchText });

    expect(await Promise.all(fetched)).toEqual(events.map(() => 'mine'));
  });
});
