import { describe } from '@jest/globals';
import { harnessContract } from '@pragent/testing/harness-contract';
import { readModelConnection, readModelVariable } from '../shared/model-connection';
import { watchedFetch } from '../shared/watch-fetch';
import { createPiHarness } from '.';

globalThis.fetch = watchedFetch(globalThis.fetch);

describe.each(['anthropic-messages', 'openai-responses', 'openai-completions'])('pi over %s', (protocol) => {
  harnessContract(protocol, (env, options) => {
    const connection = readModelConnection(env, readModelVariable(env, {}));
    const defaults = { cacheTtl: '5m', prices: {}, retryDelayMs: 1, stallMs: 30_000 };
    return { model: connection.model, harness: createPiHarness(connection, { ...defaults, ...options }) };
  });
});
