import { expect, it } from '@jest/globals';
import { modelAnswering, observeRun, read, submit } from '@pragent/testing/harness-run';
import { watchedFetch } from '../shared/watch-fetch';
import { runAgent } from './run-agent';
import { targetsOf, taskBudgetFor } from './target';

globalThis.fetch = watchedFetch(globalThis.fetch);

const OPTIONS = { cacheTtl: '5m', prices: {}, retryDelayMs: 1, stallMs: 30_000 };
const ANTHROPIC = { provider: 'anthropic', apiKey: 'key' };
const GATEWAY = 'http://127.0.0.1:1/v1';

it.each([
  ['claude-opus-5', ANTHROPIC, 64_000, 64_100],
  ['claude-opus-4-7', ANTHROPIC, 500, 20_100],
  ['claude-fable-5', ANTHROPIC, 64_000, 64_100],
  ['claude-opus-5', ANTHROPIC, undefined, undefined],
  ['claude-opus-4-6', ANTHROPIC, 64_000, undefined],
  ['claude-opus-4-20250514', ANTHROPIC, 64_000, undefined],
  ['claude-sonnet-5', ANTHROPIC, 64_000, undefined],
  ['claude-haiku-4-5', ANTHROPIC, 64_000, undefined],
  ['claude-opus-5', { ...ANTHROPIC, baseUrl: GATEWAY }, 64_000, undefined],
  ['claude-opus-5', { ...ANTHROPIC, api: 'openai-completions' }, 64_000, undefined],
  ['claude-opus-5', { provider: 'litellm', baseUrl: GATEWAY }, 64_000, undefined],
  ['claude-opus-5', { provider: 'amazon-bedrock' }, 64_000, undefined],
])('gives %s at %j, for %s tokens, a task budget of %s', (model, connection, taskTokens, total) => {
  expect(taskBudgetFor({ taskTokens, shared: 'x'.repeat(300) }, targetsOf(connection, OPTIONS)(model))).toBe(total);
});

/** Speaks to the scripted model as if it were Anthropic's own endpoint. */
function reviewAt({ url }, model, request) {
  const target = targetsOf(ANTHROPIC, OPTIONS)(model);
  const onLoopback = { ...target, model: { ...target.model, baseUrl: url } };
  const harness = { run: (asked) => runAgent(asked, onLoopback, OPTIONS) };
  return observeRun(harness, { model, shared: 'x'.repeat(30_000), taskTokens: 64_000, ...request });
}

it('sends one budget at every step of every run on a prefix, so that they share its cache entry', async () => {
  const model = await modelAnswering(({ step }) => ({ calls: [step === 1 ? read() : submit()] }));
  for (const task of ['Security.', 'Tests, at some length.']) await reviewAt(model, 'claude-opus-5', { task });

  expect(model.requests.map(({ usage }) => usage.cacheRead > 7000)).toEqual([false, true, true, true]);
  for (const { headers, body } of model.requests) {
    expect(headers['anthropic-beta']).toBe('task-budgets-2026-03-13');
    expect(body.output_config).toEqual({ task_budget: { type: 'tokens', total: 74_000 } });
  }
});

it('sends neither the budget nor its header to a model that does not take them', async () => {
  const model = await modelAnswering([{ calls: [submit()] }]);
  await reviewAt(model, 'claude-sonnet-5', { effort: 'high' });
  const [{ headers, body }] = model.requests;

  expect([headers['anthropic-beta'], body.output_config]).toEqual([undefined, { effort: 'high' }]);
});
