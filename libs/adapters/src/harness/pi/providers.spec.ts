import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { observeRun } from '@pragent/testing/harness-run';
import { watchedFetch } from '../shared/watch-fetch';
import { createPiHarness } from '.';

globalThis.fetch = watchedFetch(globalThis.fetch);

const usage = { input_tokens: 50, output_tokens: 5 };

function reviewAt(baseUrl, provider, model) {
  const options = { cacheTtl: '5m', prices: {}, retryDelayMs: 1, stallMs: 30_000 };
  return observeRun(createPiHarness({ provider, model, apiKey: 'test-key', baseUrl }, options), { model });
}

let mock;

beforeEach(async () => {
  // The mock has no HTTP/2, and the AWS SDK must not look for a cloud around it.
  jest.replaceProperty(process, 'env', {
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_BEDROCK_FORCE_HTTP1: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  mock = new LLMock({ host: '127.0.0.1', port: 0 });
  await mock.start();
});

afterEach(async () => {
  jest.restoreAllMocks();
  await mock.stop();
});

describe.each([
  ['anthropic', 'claude-sonnet-5', ''],
  ['openai', 'gpt-5.4', '/v1'],
  ['ollama', 'qwen', '/v1'],
  ['google', 'gemini-2.5-pro', '/v1beta'],
  ['mistral', 'mistral-large-latest', ''],
  ['azure-openai-responses', 'gpt-5.4', '/v1'],
  ['amazon-bedrock', 'us.anthropic.claude-sonnet-5', ''],
])('%s, as an independent mock speaks it', (provider, model, path) => {
  // Gemini ends a call with STOP, where the mock's default is a reason of its own.
  const finishReason = provider === 'google' ? 'stop' : undefined;
  const calling = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }], usage, finishReason });
  const ANSWER = calling('submit_review', { findings: ['a bug'] });

  const review = () => reviewAt(mock.url + path, provider, model);

  it('calls a tool and answers', async () => {
    mock.on({ toolResultContains: 'contents of a.ts' }, ANSWER);
    mock.on({ hasToolResult: false }, calling('read_file', { path: 'a.ts' }));

    expect(await review()).toMatchObject({ answer: ['a bug'], calls: [{ path: 'a.ts' }] });
  });

  it('retries a stream that breaks off', async () => {
    const unfinished = calling('submit_review', { findings: ['unfinished'] });
    mock.on({ sequenceIndex: 0 }, unfinished, { truncateAfterChunks: provider === 'google' ? 1 : 3, latency: 5 });
    mock.on({}, ANSWER);
    const result = await review();

    expect(result.answer).toEqual(['a bug']);
    expect(result.eventsOf('retry')).toHaveLength(1);
  });

  it('accepts no call from a response at the output limit', async () => {
    mock.on({}, { ...ANSWER, finishReason: 'length' });

    expect((await review()).failure).toMatchObject({ kind: 'no_answer' });
  });
});

it('gives Bedrock the key and three cache points, and does not retry its refusal', async () => {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await json(request) });
    response.writeHead(403, { 'x-amzn-errortype': 'AccessDeniedException' }).end('{"message":"No access"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = 'us.anthropic.claude-sonnet-5';
  const result = await reviewAt(`http://127.0.0.1:${server.address().port}`, 'amazon-bedrock', model);
  server.close().closeAllConnections();

  const point = { cachePoint: { type: 'default' } };
  expect(result.failure).toMatchObject({ attempts: 1, detail: 'No access (AccessDeniedException)' });
  expect(requests).toMatchObject([
    {
      headers: { authorization: 'Bearer test-key' },
      body: {
        system: [{ text: 'You review code.' }, point],
        messages: [{ content: [{ text: 'The diff.' }, point, { text: 'Look for bugs.' }, point] }],
        additionalModelRequestFields: { thinking: { type: 'adaptive' } },
      },
    },
  ]);
});
