import { describe, expect, it } from '@jest/globals';
import { loopContract } from './harness-loop-contract';
import { modelAnswering, observeRun, read, submit } from './harness-run';

const ANSWER = { text: 'Done.\n```json\n{"findings":["a bug"]}\n```' };
const USAGE = { input: 100, output: 20, reasoning: 0, cacheRead: 90_000, cacheWrite: 0 };

/**
 * What every `Harness` promises. Few cases, since each may start a process. `connect(provider)` gives `{ harness, model }`
 * for a scripted provider, with a retry delay of 1 ms. `read(path)` is its model's call to read a file, and `errorKind`
 * what it calls a provider's error.
 */
export function commonContract(connect, { read, errorKind }) {
  async function run(script, request = {}) {
    const provider = await modelAnswering(script);
    const { harness, model } = await connect(provider);
    return { ...(await observeRun(harness, { model, ...request })), requests: provider.requests };
  }

  describe('any harness', () => {
    it('sends all of the prompt as written, lets the model read, and takes only the last message for the answer', async () => {
      const system = 'You review code. {env:HOME} {file:missing}';
      const shared = Array.from({ length: 9000 }, (_, line) => `${line} + "é😀" @a.ts {env:HOME}`).join('\n');
      const early = { text: '```json\n{"findings":["too early"]}\n```', calls: [read('é😀.ts'), read('a.ts')] };
      const result = await run([{ ...early, usage: USAGE }, ANSWER], { system, shared });

      expect(result).toMatchObject({ ok: true, answer: ['a bug'], requests: [{ step: 1 }, { step: 2 }] });
      const [first, second] = result.requests;
      expect(first.system).toContain(system);
      expect(first.prompt.startsWith(shared)).toBe(true);
      expect(first.prompt.slice(shared.length)).toContain('Look for bugs.');
      expect(second.toolResults).toEqual(
        ['é😀.ts', 'a.ts'].map((path) => expect.stringContaining(`contents of ${path}`)),
      );
      expect(result.events.map(({ type, step }) => `${type} ${step}`).join(', ')).toBe(
        'step 1, first_token 1, step_done 1, tool 1, tool 1, step 2, first_token 2, step_done 2',
      );
      expect(result.eventsOf('step_done')[0].tokens).toEqual(USAGE);
    });

    it('stops a model that goes on past the step limit', async () => {
      const result = await run([{ calls: [read()] }], { maxSteps: 3 });

      expect(result.failure).toEqual({ kind: 'step_limit' });
      expect(result.eventsOf('step_done')).toHaveLength(3);
    });

    it('repairs a wrong answer in the same conversation, even past the last step', async () => {
      const result = await run([{ text: 'All fine.' }, { calls: [submit()] }], { maxSteps: 1 });

      expect(result.answer).toEqual(['a bug']);
      expect(result.requests[1]).toMatchObject({ step: 2, lastMessage: expect.stringMatching('Try again: no list') });
      expect(result.eventsOf('repair')).toHaveLength(1);
    });

    it('never accepts an answer that the output limit cut off', async () => {
      const { failure } = await run([{ ...ANSWER, stop: 'length' }]);

      expect(failure).toEqual({
        kind: 'no_answer',
        detail: expect.stringContaining('output limit'),
        answer: ANSWER.text,
      });
    });

    it('never accepts a stream that ends early, and gives up after four', async () => {
      const result = await run([{ ...ANSWER, fault: 'cut' }]);

      expect(result.failure).toMatchObject({ kind: errorKind, attempts: 4 });
      expect(result.eventsOf('retry')).toHaveLength(3);
    });

    it('outlasts an outage, and keeps the steps before it', async () => {
      const outage = { status: 503, headers: { 'retry-after': '0.001' } };
      let hasRetried = false;
      const script = ({ step }) => (step === 1 ? { calls: [read()] } : hasRetried ? ANSWER : outage);
      const result = await run(script, { onEvent: ({ type }) => (hasRetried ||= type === 'retry') });

      expect(result.answer).toEqual(['a bug']);
      expect(result.requests.filter(({ step }) => step === 1)).toHaveLength(1);
    });

    it('reports a refused key, and does not retry', async () => {
      const result = await run([{ status: 401, body: { error: { message: 'Bad key' } } }]);

      expect(result.failure).toMatchObject({ kind: errorKind, status: 401, detail: 'Bad key', attempts: 1 });
      expect(result.requests).toHaveLength(1);
    });

    it('reports an overflow, and does not go on from a summary', async () => {
      const message = 'prompt is too long: 201234 tokens > 200000 maximum';
      const result = await run([{ status: 400, body: { error: { message } } }]);

      expect(result.failure).toEqual({ kind: 'context_overflow', detail: message });
      expect(result.requests).toHaveLength(1);
    });

    it('ends on an abort, though the provider never would', async () => {
      const stop = new AbortController();
      const onEvent = ({ type }) => type === 'first_token' && stop.abort();
      const result = await run([{ ...ANSWER, fault: 'stall' }], { signal: stop.signal, onEvent });

      expect(result.failure).toEqual({ kind: 'aborted' });
    });
  });
}

/**
 * The whole contract, with the sandbox and spend cases. `connect(env, { retryDelayMs?, stallMs? })` gives
 * `{ harness, model }` for the endpoint in `env`, with a retry delay of 1 ms unless told otherwise.
 */
export function harnessContract(protocol, connect) {
  commonContract((provider) => connect(provider.env(protocol), {}), { read, errorKind: 'provider_error' });
  loopContract(protocol, connect);
}
