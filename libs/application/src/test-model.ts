import {
  answerForm,
  causeOf,
  countedPrice,
  Ledger,
  modelToUse,
  type AgentTool,
  type LayeredPolicy,
  type Model,
  type Parsed,
  type Skill,
} from '@pragent/domain';
import * as z from 'zod';
import { admitHarness, connectModels, type Runtime } from './runtime/runtime';

export interface ModelTest {
  readonly model: string;
  readonly milliseconds: number;
  /** `no_tools` answered only in prose. `unread` took a tool's result, and did not show that it had read it. */
  readonly outcome: 'ok' | 'unread' | 'no_tools' | 'no_answer';
  /** What follows the model's name in a message, unless it is `ok`. */
  readonly problem?: string;
}

/** Tries the lite tier's model. With `skills`, also every other that the policy or one of those names. */
export async function testModels(
  layered: LayeredPolicy,
  runtime: Runtime,
  skills?: readonly Skill[],
): Promise<ModelTest[]> {
  admitHarness(layered, runtime);
  const models = await connectModels(layered.policy, runtime);
  const lite = modelToUse('lite', { layered, models }, 'the test');
  if (!skills || !models || runtime.operator.harness?.isExternal) return [await testModel(lite, runtime)];

  const ofSkills = skills.flatMap((skill) => (skill.kind === 'model' ? Object.values(skill.models) : []));
  const names = new Set<string | undefined>([lite.name, ...Object.values(layered.policy.models).flat(), ...ofSkills]);
  return Promise.all([...names].flatMap((name) => name ?? []).map((name) => testModel(models(name), runtime)));
}

const FILE = 'greeting.txt';
const MAX_STEPS = 3;

const PROBLEMS = {
  ok: undefined,
  unread: "did not repeat a tool's result; check that nothing on the way drops tool messages",
  no_tools: 'answered without calling a tool; choose a model that can, or turn tool calls on at its server',
};

/** A tool call, its result and an answer, on the path that a review takes. Many faults show only in the second request. */
async function testModel(model: Model, { operator, ports, redactor, signal }: Runtime): Promise<ModelTest> {
  const [startedAt, word] = [ports.clock.now(), `hello-${ports.newId().slice(-6)}`];
  const usesTools = !operator.harness?.isExternal;
  // Set by callbacks, which the compiler does not follow.
  let hasResult = false as boolean;

  const readFile: AgentTool = {
    name: 'read_file',
    description: 'Reads a file.',
    parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
    call() {
      hasResult = true;
      return Promise.resolve({ text: word, isError: false });
    },
  };
  const form = answerForm('submit_greeting', 'Hands in a greeting.', z.object({ greeting: z.string() }));

  function judge(answer: unknown, isCall: boolean): Parsed<keyof typeof PROBLEMS> {
    if (!usesTools || JSON.stringify(answer).includes(word)) return { ok: true, answer: 'ok' };
    if (hasResult || !isCall) return { ok: true, answer: hasResult ? 'unread' : 'no_tools' };
    // This reply is a tool's result too.
    hasResult = true;
    return { ok: false, problem: `the greeting must be "${word}".` };
  }

  const outcome = await model.harness.run({
    model: model.name,
    system: 'This is a connection test.',
    shared: usesTools ? `Call ${readFile.name} on ${FILE}, which holds a greeting.` : 'Say hello.',
    task: `Answer by calling ${form.name} with that greeting.`,
    tools: usesTools ? [readFile] : [],
    answer: {
      ...form,
      fromCall: (args) => judge(args, true),
      fromText: (text) => (text.trim() ? judge(text, false) : { ok: false, problem: 'it was empty.' }),
    },
    maxSteps: MAX_STEPS,
    meter: new Ledger(Infinity).meter(countedPrice(model), 1),
    signal: AbortSignal.any([signal, AbortSignal.timeout(operator.limits.timeoutMs)]),
    onEvent: () => undefined,
  });

  const tried = { model: model.name, milliseconds: ports.clock.now() - startedAt };
  if (outcome.ok) return { ...tried, outcome: outcome.answer, problem: PROBLEMS[outcome.answer] };
  const { message } = causeOf(outcome.failure, { step: hasResult ? 2 : 1, maxSteps: MAX_STEPS }, redactor.text);
  return {
    ...tried,
    outcome: 'no_answer',
    problem: `did not answer${hasResult ? " after a tool's result" : ''}. ${message}`,
  };
}
