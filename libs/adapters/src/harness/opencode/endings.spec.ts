import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { jsonBlock } from '@pragent/testing/harness-opencode';
import { observeRun } from '@pragent/testing/harness-run';
import { tempDir } from '@pragent/testing/temp-dir';
import { createOpencodeHarness } from '.';

// A shell script stands in for opencode here, for the endings that the real one gives rarely or takes long to reach.

const text = (text, synthetic?) => ({ type: 'text', part: { text, synthetic } });
const step = (reason, ...events) => [{ type: 'step_start' }, ...events, { type: 'step_finish', part: { reason } }];
const ANSWER = jsonBlock({ findings: ['a\u2028bug'] }).text;

function runPrinting(events, ending = '', request = {}, retryDelayMs = 1) {
  const folder = tempDir();
  const lines = events.map((event) => `${JSON.stringify({ ...event, sessionID: 'one' })}\n`);
  writeFileSync(join(folder, 'events'), `A plugin says hello\n${lines.join('')}`);
  writeFileSync(join(folder, 'opencode'), `#!/bin/sh\ncat "$HOME/events"\n${ending}\n`, { mode: 0o755 });
  const env = { HOME: folder, PATH: `${folder}:/usr/bin:/bin` };
  return observeRun(createOpencodeHarness({ env, retryDelayMs }), request);
}

it('passes over other output, and keeps the raw events', async () => {
  const result = await runPrinting(step('stop', { type: 'reasoning' }, text(ANSWER), text('Continue.', true)));

  expect(result.answer).toEqual(['a\u2028bug']);
  expect(result.transcript.map(({ type }) => type).join(' ')).toBe('prompt step_start reasoning text text step_finish');
});

it.each([
  ["opencode's own message", step('stop', text(ANSWER, true)), 'The message was empty.'],
  ['prose', step('stop', text('All fine.')), 'no list of findings'],
])('gives %s one repair, and no more', async (_, events, detail) => {
  const result = await runPrinting(events);

  expect(result.failure).toMatchObject({ kind: 'no_answer', detail });
  expect(result.eventsOf('repair')).toHaveLength(1);
});

it.each([
  ['nothing', []],
  ['a step that called tools', step('tool-calls', text(ANSWER))],
  ['a step that never finished', [{ type: 'step_start' }, text(ANSWER)]],
])('finds no answer in %s', async (_, events) => {
  expect((await runPrinting(events)).failure).toEqual({
    kind: 'no_answer',
    detail: 'opencode exited before a final answer.',
  });
});

it.each([
  ["printf '\\033[31mOut of memory\\033[0m' >&2; exit 3", 3, 'Out of memory'],
  ['kill -s KILL $$', 'SIGKILL', ''],
])('reports the exit of: %s', async (ending, status, stderr) => {
  expect((await runPrinting([], ending)).failure).toEqual({ kind: 'exit_error', status, stderr });
});

const BUSY = {
  type: 'error',
  error: { name: 'APIError', data: { message: 'Busy', statusCode: 429, isRetryable: true } },
};

it('retries three times, each wait twice the last', async () => {
  const result = await runPrinting([BUSY], 'exit 1');

  expect(result.failure).toEqual({
    kind: 'opencode_error',
    name: 'APIError',
    status: 429,
    detail: 'Busy',
    attempts: 4,
  });
  expect(result.eventsOf('retry').map(({ delayMs }) => delayMs)).toEqual([1, 2, 4]);
});

it('ends on an abort while it waits to retry', async () => {
  const stop = new AbortController();
  const request = { signal: stop.signal, onEvent: ({ type }) => type === 'retry' && stop.abort() };

  expect((await runPrinting([BUSY], 'exit 1', request, 3_600_000)).failure).toEqual({ kind: 'aborted' });
});
