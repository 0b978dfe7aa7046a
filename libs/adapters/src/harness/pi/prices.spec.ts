import { expect, it } from '@jest/globals';
import { calcPrice, findProvider } from '@pydantic/genai-prices';
import { listedPrice } from './price-list';
import { describeModel, targetsOf } from './target';

function factsOf(provider, model, options = {}) {
  const all = { prices: {}, cacheTtl: '5m', ...options };
  return describeModel(targetsOf({ provider, baseUrl: 'http://127.0.0.1:1' }, all)(model), all);
}

it.each([
  ['anthropic', 'claude-fable-5-1', [10, 50, 1_000_000]],
  ['anthropic', 'claude-sonnet-5', [2, 10, 1_000_000]],
  ['amazon-bedrock', 'global.anthropic.claude-opus-5', [5, 25, 1_000_000]],
  ['amazon-bedrock', 'eu.anthropic.claude-sonnet-4-5-20250929-v1:0', [3.3, 16.5, 200_000]],
  ['openai', 'gpt-5.4-2026-03-05', [2.5, 15, 1_050_000]],
  ['openai-compatible', 'claude-fable-5-1', [10, 50, 1_000_000]],
  ['openai-compatible', 'vertex_ai/claude-fable-5-1', [10, 50, 1_000_000]],
  ['openai-compatible', 'openai/gpt-6-astra', [10, 50, 1_050_000]],
])('knows the price and window at %s of %s', (provider, model, known) => {
  const { price, contextWindow, assumed } = factsOf(provider, model);

  expect([price.input, price.output, contextWindow]).toEqual(known);
  expect(assumed).toBeUndefined();
});

it.each([
  ['claude-legend-7', 'claude-fable-5-1', 50],
  ['us.anthropic.claude-legend-7-v1:0', 'claude-fable-5-1', 50],
  ['gpt-9', 'gpt-6-astra', 50],
  ['gpt-9-pro', 'gpt-5.5-pro', 180],
  ['gemini-9-pro', 'gemini-4-argon', expect.any(Number)],
  ['deepseek-r1:8b', undefined, undefined],
  ['gpt-oss:20b', undefined, undefined],
])('gives %s no price, and counts it like %s', (model, like, output) => {
  const { price, assumed } = factsOf('openai-compatible', model);

  expect([price, assumed?.like, assumed?.price.output]).toEqual([undefined, like, output]);
});

it('lets the config replace a price, and knows that of a long prompt', () => {
  expect(factsOf('openai', 'gpt-5.4').price.long).toMatchObject({ afterTokens: 272_000, input: 5, output: 22.5 });
  expect(factsOf('openai', 'gpt-5.4', { prices: { 'gpt-5.4': { input: 1, output: 2 } } }).price).toEqual({
    input: 1,
    output: 2,
    cacheRead: 1,
    cacheWrite: 1,
  });
});

it.each(['anthropic', 'openai', 'google', 'aws', 'azure', 'mistral', 'x-ai', 'groq'])(
  'prices each model of %s as the library does',
  (providerId) => {
    const timestamp = new Date('2026-12-01');
    for (const { id } of findProvider({ providerId }).models) {
      const ours = listedPrice(providerId, id, timestamp.getTime());
      const theirs = calcPrice({ input_tokens: 1000, output_tokens: 1000 }, id, { providerId, timestamp });
      if (ours)
        expect([id, ours.rates.input, ours.rates.output]).toEqual([
          id,
          ...[theirs.input_price, theirs.output_price].map((usd) => expect.closeTo(usd * 1000)),
        ]);
    }
  },
);
