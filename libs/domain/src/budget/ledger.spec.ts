import { expect, it } from '@jest/globals';
import { NO_TOKENS } from './cost';
import { Ledger } from './ledger';

const DOLLAR_A_TOKEN = { input: 1e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 };
const admit = (ledger, usd, signal = new AbortController().signal) =>
  ledger.meter(DOLLAR_A_TOKEN, 1).admit({ inputTokens: usd, maxOutputTokens: 0 }, signal);

it.each([
  ['used little', { ...NO_TOKENS, input: 2 }, true],
  ['was refused', 'unbilled', true],
  ['used much', { ...NO_TOKENS, input: 5 }, false],
  ['reported no usage', 'unknown', false],
])('decides a waiting call once the one before it %s', async (_, usage, admitted) => {
  const ledger = new Ledger(10);
  const first = await admit(ledger, 6);
  const second = admit(ledger, 6);
  first.settle(usage);

  expect((await second) !== undefined).toBe(admitted);
});

it('stops waiting when the run is cancelled', async () => {
  const ledger = new Ledger(10);
  const cancel = new AbortController();
  await admit(ledger, 6);
  const waiting = admit(ledger, 6, cancel.signal);
  cancel.abort();

  expect(await waiting).toBeUndefined();
});
