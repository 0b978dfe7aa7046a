import { afterEach } from '@jest/globals';
import { startScriptedModel } from './scripted-model';

export const submit = (findings: unknown = ['a bug']) => ({ name: 'submit_review', args: { findings } });
export const read = (path = 'a.ts') => ({ name: 'read_file', args: { path } });

const parse = (value) =>
  Array.isArray(value?.findings) ? { ok: true, answer: value.findings } : { ok: false, problem: 'no list of findings' };

const answerForm = {
  name: 'submit_review',
  description: 'Ends the review.',
  parameters: { type: 'object', properties: { findings: { type: 'array' } }, required: ['findings'] },
  fromCall: parse,
  fromText: (text) => parse(JSON.parse(/```json\n(.*)\n```/s.exec(text)?.[1] ?? 'null')),
  repairRequest: (problem) => `Try again: ${problem}`,
};

/** Each file holds what `read_file` says that it does. */
export const snapshotOf = (paths) => ({
  head: {
    entries: async () => paths.map((path) => ({ path, kind: 'file' })),
    read: async (path) => ({ kind: 'text', text: `contents of ${path}` }),
  },
  diffs: () => [],
});

/** Runs a small review on `harness`, and returns the outcome beside all that the harness did on the way. */
export async function observeRun(harness, { onCall, onEvent, admits = Infinity, outputCap, ...overrides }) {
  const seen = { events: [], calls: [], admitted: [], settled: [] };
  const outcome = await harness.run({
    system: 'You review code.',
    shared: 'The diff.',
    task: 'Look for bugs.',
    tools: [
      {
        name: 'read_file',
        description: 'Reads a file.',
        parameters: {
          type: 'object',
          properties: { path: { type: 'string' }, line: { type: 'number' } },
          required: ['path'],
        },
        async call(args, context) {
          seen.calls.push(args);
          return onCall ? onCall(args, context) : { text: `contents of ${args.path}`, isError: false };
        },
      },
    ],
    exploration: { snapshot: snapshotOf(['a.ts', 'é😀.ts']), tools: ['read_file'] },
    answer: answerForm,
    maxSteps: 5,
    meter: {
      async admit(call) {
        if (seen.admitted.length >= admits) return undefined;
        seen.admitted.push(call);
        return {
          maxOutputTokens: Math.min(outputCap ?? Infinity, call.maxOutputTokens),
          settle: (usage) => seen.settled.push(usage),
        };
      },
    },
    signal: new AbortController().signal,
    onEvent(event) {
      seen.events.push(event);
      onEvent?.(event);
    },
    ...overrides,
  });
  return { ...outcome, ...seen, eventsOf: (type) => seen.events.filter((event) => event.type === type) };
}

const running = [];

afterEach(() => Promise.all(running.splice(0).map((model) => model.close())));

/** A scripted model that lasts until the test ends. Given a list, it answers in order and repeats the last reply. */
export async function modelAnswering(script) {
  let asked = 0;
  const inOrder = () => script[Math.min(asked++, script.length - 1)];
  running.push(await startScriptedModel(Array.isArray(script) ? inOrder : script));
  return running.at(-1);
}
