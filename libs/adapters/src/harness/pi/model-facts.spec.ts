import { describe, expect, it } from '@jest/globals';
import { createPiHarness } from '.';

const harnessFor = (connection, options = {}) =>
  createPiHarness(
    { model: 'm', ...connection },
    { cacheTtl: '5m', prices: {}, retryDelayMs: 1, stallMs: 1, ...options },
  );
const price = (input, output, cacheRead, cacheWrite) => ({ input, output, cacheRead, cacheWrite });
const gateway = { provider: 'litellm', baseUrl: 'http://127.0.0.1:1/v1' };

describe('describe', () => {
  it.each([
    ['anthropic', 'claude-opus-5', 1_000_000, price(5, 25, 0.5, 6.25), true],
    ['anthropic', 'claude-sonnet-5', 1_000_000, price(2, 10, 0.2, 2.5), true],
    ['anthropic', 'claude-sonnet-4', 200_000, price(3, 15, 0.3, 3.75), true],
    ['anthropic', 'claude-haiku-4-5', 200_000, price(1, 5, 0.1, 1.25), true],
    ['anthropic', 'constructor', undefined, undefined, true],
    ['openai', 'gpt-5.4', 1_050_000, expect.objectContaining(price(2.5, 15, 0.25, 2.5)), false],
    ['openai', 'gpt-4', 8192, price(30, 60, 30, 30), false],
    ['openai', 'gpt-5.6', 1_050_000, expect.objectContaining({ input: expect.any(Number) }), true],
    ['github-copilot', 'gpt-4o', expect.any(Number), price(2.5, 10, 1.25, 2.5), false],
  ])('knows %s %s', (provider, model, contextWindow, price, billsCacheWrites) => {
    expect(harnessFor({ provider }).describe(model)).toEqual({ contextWindow, price, billsCacheWrites });
  });

  it('prices a write for an hour at twice the input', () => {
    expect(harnessFor({ provider: 'anthropic' }, { cacheTtl: '1h' }).describe('claude-opus-5').price.cacheWrite).toBe(
      10,
    );
  });

  it("knows a maker's model behind a gateway, and nothing of others", () => {
    expect(harnessFor(gateway).describe('claude-haiku-4-5').price).toEqual(price(1, 5, 0.1, 1.25));
    expect(harnessFor(gateway).describe('qwen')).toEqual({ billsCacheWrites: false });
  });

  it('puts the configured window and prices first, also a price of nothing', () => {
    const prices = { 'claude-opus-5': { input: 2, output: 8, cache_write: 3 }, local: { input: 0, output: 0 } };
    const harness = harnessFor(gateway, { prices, contextLimit: 9000 });

    expect(harness.describe('claude-opus-5')).toMatchObject({ contextWindow: 9000, price: price(2, 8, 0.2, 3) });
    expect(harness.describe('local').price).toEqual(price(0, 0, 0, 0));
  });
});

it('refuses an unknown provider without a base URL', () => {
  expect(() => harnessFor({ provider: 'antropic' })).toThrow(
    expect.objectContaining({
      code: 'usage',
      message: expect.stringMatching(/"antropic".*PRAGENT_BASE_URL.*anthropic/),
    }),
  );
});
