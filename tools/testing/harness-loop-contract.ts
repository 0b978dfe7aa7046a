import { describe, expect, it } from '@jest/globals';
import { modelAnswering, observeRun, read, submit } from './harness-run';

const ANSWER = { calls: [submit()] };
const LOOK = { calls: [read()] };
const USAGE = { input: 100, output: 20, reasoning: 0, cacheRead: 3000, cacheWrite: 400 };
const USED = expect.objectContaining({ input: expect.any(Number), output: expect.any(Number) });
const JSON_BLOCK = 'Done.\n```json\n{"findings":["in prose"]}\n```';
const CUT_JSON = '{"findings":["first","seco';

/**
 * What a harness also promises when the loop is its own: the model gets the request's tools and no others, every call
 * passes the meter, and a retry repeats one request exactly.
 */
export function loopContract(protocol, connect) {
  async function run(script, request = {}, options = {}) {
    const provider = await modelAnswering(script);
    const { harness, model } = connect(provider.env(protocol), options);
    return { ...(await observeRun(harness, { model, ...request })), requests: provider.requests };
  }

  describe('a run', () => {
    it('sends the prompt, runs the tools and returns the answer', async () => {
      const result = await run([{ text: 'Looking.', calls: [read('é😀.ts'), read('b.ts')] }, ANSWER]);

      expect(result).toMatchObject({ ok: true, answer: ['a bug'] });
      const opening = { system: 'You review code.', prompt: 'The diff.\nLook for bugs.' };
      expect(result.requests).toMatchObject([
        { protocol, step: 1, ...opening, tools: ['read_file', 'submit_review'] },
        { step: 2, ...opening, toolResults: ['contents of é😀.ts', 'contents of b.ts'] },
      ]);
      expect(result.events.map(({ type, step }) => `${type} ${step}`).join(', ')).toBe(
        'step 1, first_token 1, step_done 1, tool 1, tool 1, step 2, first_token 2, step_done 2',
      );
      expect(JSON.parse(JSON.stringify(result.transcript)).map(({ type }) => type)).toEqual(
        'prompt response tool_result tool_result response'.split(' '),
      );
    });

    it('hands a tool its arguments exactly as sent, and the model its error', async () => {
      const args = { path: null, line: '7', extra: true };
      const onCall = (_args, { step }) => ({ text: `bad path in step ${step}`, isError: true });
      const result = await run([{ calls: [{ name: 'read_file', args }] }, ANSWER], { onCall });

      expect(result.calls).toEqual([args]);
      expect(result.requests[1].toolResults).toEqual(['bad path in step 1']);
    });

    it('tells the model of a tool that does not exist', async () => {
      const result = await run([{ calls: [{ name: 'bash' }] }, ANSWER]);

      expect(result.ok).toBe(true);
      expect(result.requests[1].toolResults[0]).toMatch(/bash not found/);
    });

    it('ends at a submit call beside other calls', async () => {
      const result = await run([{ calls: [read(), submit()] }]);

      expect(result).toMatchObject({ answer: ['a bug'], calls: [], requests: [{ step: 1 }] });
    });

    it('accepts a long answer in thousands of deltas', async () => {
      const findings = Array.from({ length: 2000 }, (_, index) => `finding "${index}" ✓\n`);

      expect((await run([{ calls: [submit(findings)] }])).answer).toEqual(findings);
    });

    it('stops at the step limit, and runs no tool whose result nobody would read', async () => {
      const result = await run([LOOK], { maxSteps: 3 });

      expect(result.failure).toEqual({ kind: 'step_limit' });
      expect([result.requests.length, result.calls.length]).toEqual([3, 2]);
    });
  });

  describe.each([
    ['bad arguments', { calls: [submit('none')] }, 'no list of findings'],
    ['prose', { text: 'All fine.' }, 'no list of findings'],
    ['an empty message', {}, 'empty'],
    ['two submit calls', { calls: [submit(['one']), submit(['two'])] }, 'more than once'],
    ['cut JSON', { calls: [{ name: 'submit_review', rawArgs: CUT_JSON }] }, 'not a complete JSON object'],
  ])('an answer with %s', (_name, wrong, problem) => {
    it('gets a repair turn, even past the last step', async () => {
      const result = await run([wrong, ANSWER], { maxSteps: 1 });

      expect(result.answer).toEqual(['a bug']);
      expect(result.requests[1]).toMatchObject({
        step: 2,
        lastMessage: expect.stringMatching(`Try again.*${problem}`),
      });
      expect(result.eventsOf('repair')).toHaveLength(1);
    });

    it('gets only one', async () => {
      const result = await run([wrong]);

      expect(result.failure).toMatchObject({ kind: 'no_answer', detail: expect.stringContaining(problem) });
      expect(result.requests).toHaveLength(2);
    });
  });

  describe('a response that was cut off', () => {
    const limitsOf = ({ requests }) => requests.map(({ body }) => body.max_tokens ?? body.max_output_tokens);
    const cut = (reply) => ({ ...reply, stop: 'length', usage: USAGE });

    it('at the output limit is billed, neither accepted nor run, and asked for again with more room', async () => {
      for (const reply of [{ text: JSON_BLOCK }, { calls: [submit(['cut'])] }, LOOK]) {
        const result = await run([cut(reply), ANSWER], { maxSteps: 1 });
        const [first, second] = limitsOf(result);

        expect(result).toMatchObject({ answer: ['a bug'], calls: [], requests: [{ step: 1 }, { step: 1 }] });
        expect([first, result.settled[0]]).toEqual([16_384, USAGE]);
        expect(second).toBeGreaterThanOrEqual(2 * first);
        expect(result.admitted[1].maxOutputTokens).toBe(second);
      }
    });

    it('leaves the later steps that room, and starts from the setting', async () => {
      const result = await run([cut(LOOK), LOOK, ANSWER], {}, { maxOutputTokens: 1000 });
      const [first, second, third] = limitsOf(result);

      expect([first, third]).toEqual([1000, second]);
      expect(second).toBeGreaterThan(first);
    });

    it('gets no more room than the window has beside the prompt', async () => {
      const result = await run([cut(ANSWER)], {}, { contextLimit: 8000 });

      expect(result.failure.kind).toBe('no_answer');
      expect(limitsOf(result).at(-1)).toBe(8000 - 3500);
    });

    it.each([
      [16_384, [16_384]],
      [20_000, [16_384, 20_000]],
    ])('gets no more room than the meter allows (%i)', async (outputCap, limits) => {
      const result = await run([cut(ANSWER)], { outputCap });

      expect([result.failure.kind, limitsOf(result)]).toEqual(['budget_exceeded', limits]);
      expect(result.settled).toHaveLength(2);
    });

    it('stays the cause when the provider refuses a higher limit', async () => {
      const { failure } = await run([cut(ANSWER), { status: 400, body: { error: { message: 'At most 16384' } } }]);

      expect(failure).toMatchObject({ kind: 'no_answer', detail: expect.stringMatching(/cut off.*At most 16384/) });
    });

    it.each(['refusal', 'content_filter'])('by %s is billed, and neither accepted nor run', async (stop) => {
      for (const reply of [{ text: JSON_BLOCK }, ANSWER, LOOK]) {
        const result = await run([{ ...reply, stop, usage: USAGE }]);

        expect(result).toMatchObject({ failure: { kind: 'no_answer' }, calls: [], settled: [USAGE] });
        expect(result.eventsOf('step_done')).toEqual([{ type: 'step_done', step: 1, tokens: USAGE }]);
      }
    });

    it('is quoted whole in the failure', async () => {
      const { failure } = await run([{ calls: [{ name: 'submit_review', rawArgs: CUT_JSON }], stop: 'length' }]);

      expect(failure).toMatchObject({ detail: expect.stringContaining('output limit'), answer: CUT_JSON });
    });

    it("in a tool's JSON runs none of its calls", async () => {
      const result = await run([{ calls: [read(), { name: 'read_file', rawArgs: '{"path":"src/a' }] }, ANSWER]);

      expect(result).toMatchObject({ ok: true, calls: [] });
      expect(result.requests[1].lastMessage).toContain('not a complete JSON object');
    });
  });

  describe('a transient fault', () => {
    const unfinished = { calls: [read('never.ts'), submit(['unfinished'])] };

    it.each([
      ...[408, 429, 500, 503, 529].map((status) => [`HTTP ${status}`, { status }, 'unbilled']),
      ['Too many tokens', { status: 429, body: { error: { message: 'Too many tokens' } } }, 'unbilled'],
      ['ended before', { ...unfinished, fault: 'cut' }, USED],
      ['Overloaded', { ...unfinished, fault: 'overloaded' }, USED],
      ['text/html', { fault: 'html' }, 'unbilled'],
      ['ECONNRESET', { fault: 'reset' }, USED],
    ])('(%s) retries the step and no tool', async (reason, fault, usage) => {
      const result = await run([LOOK, fault, ANSWER], { maxSteps: 2 });

      expect(result).toMatchObject({ answer: ['a bug'], calls: [{ path: 'a.ts' }] });
      expect(result.requests[2].raw).toBe(result.requests[1].raw);
      expect(result.eventsOf('retry')).toMatchObject([{ step: 2, reason: expect.stringContaining(reason) }]);
      expect(result.settled).toEqual([result.requests[0].usage, usage, result.requests[2].usage]);
      expect(result.eventsOf('step_done')).toHaveLength(usage === 'unbilled' ? 2 : 3);
    });

    it('includes a stream that stalls', async () => {
      const result = await run([{ ...unfinished, fault: 'stall' }, ANSWER], {}, { stallMs: 300 });

      expect(result.answer).toEqual(['a bug']);
      expect(result.settled[0]).toEqual(USED);
      expect(result.eventsOf('retry')[0].reason).toBe('The provider sent nothing for 0.3s.');
    });

    it('is retried three times, each wait twice the last', async () => {
      const result = await run([{ status: 503, body: { error: { message: 'Down' } } }]);

      expect(result.failure).toEqual({
        kind: 'provider_error',
        status: 503,
        detail: 'Down',
        attempts: 4,
        isTransient: true,
      });
      expect(result.eventsOf('retry').map(({ delayMs }) => delayMs)).toEqual([1, 2, 4]);
      expect(result.requests).toHaveLength(4);
    });

    it('waits as long as Retry-After says', async () => {
      const busy = (after) => ({ status: 429, headers: { 'retry-after': after } });
      const result = await run([busy('0.02'), busy(new Date(0).toUTCString()), ANSWER]);

      expect(result.eventsOf('retry').map(({ delayMs }) => delayMs)).toEqual([20, 0]);
    });
  });

  describe('a lasting fault', () => {
    it.each([
      [401, { body: { error: { message: 'Bad key' } } }, 'Bad key'],
      [403, {}, '403'],
      [404, {}, '404'],
      [400, { body: '' }, 'Bad Request'],
      [429, { body: { error: { message: 'Pay', code: 'insufficient_quota' } } }, 'Pay (insufficient_quota)'],
      [429, { headers: { 'retry-after': '86400' } }, '429'],
    ])('(%i %j) is not retried', async (status, reply, detail) => {
      const result = await run([{ status, ...reply }]);

      expect(result.failure).toEqual({
        kind: 'provider_error',
        status,
        detail: expect.stringContaining(detail),
        attempts: 1,
        // Too long to wait for here, but a queue may try again.
        isTransient: 'headers' in reply,
        isUnusable: 'headers' in reply || status === 400 ? undefined : true,
      });
      expect(result.settled).toEqual(['unbilled']);
    });

    it.each([
      'prompt is too long: 201234 tokens > 200000 maximum',
      "This model's maximum context length is 8192 tokens.",
      'the request exceeds the available context size',
    ])('"%s" is an overflow', async (message) => {
      const { failure } = await run([{ status: 400, body: { error: { message } } }]);

      expect(failure).toEqual({ kind: 'context_overflow', detail: message });
    });

    it('includes a redirect, which is not followed', async () => {
      const elsewhere = await modelAnswering([ANSWER]);
      const result = await run([{ status: 307, headers: { location: `${elsewhere.url}/v1/messages` } }]);

      expect(result.failure).toMatchObject({
        status: 307,
        attempts: 1,
        detail: expect.stringContaining(elsewhere.url),
      });
      expect(elsewhere.requests).toEqual([]);
    });
  });

  describe('the meter', () => {
    it('is told at least what each call then uses', async () => {
      const onCall = () => ({ text: '行\n'.repeat(9000), isError: false });
      const { admitted, requests } = await run([LOOK, ANSWER], { shared: 'const x = 1;\n'.repeat(2000), onCall });

      expect(admitted).toHaveLength(2);
      requests.forEach(({ usage, body }, index) => {
        expect(admitted[index].inputTokens).toBeGreaterThan(usage.input + usage.cacheRead + usage.cacheWrite);
        expect(admitted[index].maxOutputTokens).toBe(body.max_tokens ?? body.max_output_tokens);
      });
    });

    it.each([
      ['CJK', '龘靐齉'],
      ['base64', 'q7Zx+/9K'],
      ['emoji', '🧑‍🔬🫠'],
    ])('is told a token for each byte of %s, in the prompt and from a tool', async (_name, piece) => {
      const text = piece.repeat(3000);
      const onCall = () => ({ text, isError: false });
      const { admitted } = await run([{ ...LOOK, usage: { input: 30_000 } }, ANSWER], {
        shared: text,
        task: text,
        onCall,
      });
      const [first, second] = admitted;

      expect(first.sharedTokens).toBeGreaterThan(Buffer.byteLength(text));
      expect(first.inputTokens - first.sharedTokens).toBeGreaterThan(Buffer.byteLength(text));
      expect(second.inputTokens).toBeGreaterThan(30_000 + Buffer.byteLength(text));
      expect(second.sharedTokens).toBeUndefined();
    });

    it('can lower the output limit, and is blamed for an answer that this cuts off', async () => {
      const result = await run([LOOK, { ...ANSWER, stop: 'length', usage: USAGE }], { outputCap: 3000 });

      expect(result.requests.map(({ body }) => body.max_tokens ?? body.max_output_tokens)).toEqual([3000, 3000]);
      expect(result.failure).toEqual({ kind: 'budget_exceeded', step: 2 });
      expect(result.settled[1]).toEqual(USAGE);
      expect((await run([{ stop: 'refusal' }], { outputCap: 3000 })).failure.kind).toBe('no_answer');
    });

    it.each([
      ['step', LOOK, 2],
      ['retry', { status: 500 }, 1],
    ])('can forbid a %s', async (_name, first, step) => {
      const result = await run([first, ANSWER], { admits: 1 });

      expect(result).toMatchObject({ failure: { kind: 'budget_exceeded', step }, requests: [{ step: 1 }] });
      expect(result.events.filter(({ type }) => type === 'step')).toEqual([{ type: 'step', step: 1 }]);
    });

    it('hears an estimate when the provider counts nothing', async () => {
      const result = await run([{ ...ANSWER, usage: {} }], { shared: 'word '.repeat(3000) });
      const [{ input, output }] = result.settled;

      expect(result.ok).toBe(true);
      expect([input > 3000, input < 8000, output > 0, output < 100]).toEqual([true, true, true, true]);
      expect(result.eventsOf('step_done')).toMatchObject([{ tokens: { input: 0, output: 0 } }]);
    });
  });

  describe('an abort', () => {
    it.each([
      ['step', ANSWER, ['unbilled']],
      ['first_token', { ...ANSWER, fault: 'stall' }, [USED]],
      ['retry', { status: 500 }, ['unbilled']],
      ['tool', { ...LOOK, usage: USAGE }, [USAGE]],
    ])('at a %s event ends the run, though nothing else would', async (type, reply, settled) => {
      const stop = new AbortController();
      const request = {
        signal: stop.signal,
        onEvent: (event) => event.type === type && stop.abort(),
        onCall: () => new Promise(() => {}),
      };
      const result = await run([reply], request, { retryDelayMs: 3_600_000, stallMs: 3_600_000 });

      expect(result).toMatchObject({ failure: { kind: 'aborted' }, settled });
    });
  });
}
