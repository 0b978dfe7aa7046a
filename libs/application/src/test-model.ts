import {
  answerForm,
  ASSUMED_PRICE,
  causeOf,
  Ledger,
  modelToUse,
  type Cause,
  type LayeredPolicy,
  type Model,
} from '@pragent/domain';
import * as z from 'zod';
import { admitHarness, connectModels, type Runtime } from './runtime/runtime';

/** Tries the model of the lite tier. */
export async function runModelTest(
  layered: LayeredPolicy,
  runtime: Runtime,
): Promise<ModelTest & { readonly model: string }> {
  const { operator, redactor, signal } = runtime;
  admitHarness(layered, runtime);
  const models = await connectModels(layered.policy, runtime);
  const model = modelToUse('lite', { layered, models }, 'the test');
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(operator.limits.timeoutMs)]);
  return { model: model.name, ...(await testModel(model, deadline, redactor.text)) };
}

type ModelTest =
  /** A model that greets in prose can be reached, but may be unable to call tools. */
  { readonly ok: true; readonly calledTool: boolean } | { readonly ok: false; readonly cause: Cause };

/** Asks for one greeting, through the same path that a review takes. */
async function testModel(model: Model, signal: AbortSignal, redact: (text: string) => string): Promise<ModelTest> {
  const form = answerForm('submit_greeting', 'Hands in a greeting.', z.object({ greeting: z.string() }));
  const outcome = await model.harness.run<{ calledTool: boolean }>({
    model: model.name,
    system: 'This is a connection test.',
    shared: 'Say hello.',
    task: `Answer by calling ${form.name}.`,
    tools: [],
    answer: {
      ...form,
      fromCall: () => ({ ok: true, answer: { calledTool: true } }),
      fromText: (text) =>
        text.trim() ? { ok: true, answer: { calledTool: false } } : { ok: false, problem: 'it was empty.' },
    },
    maxSteps: 1,
    meter: new Ledger(Infinity).meter(ASSUMED_PRICE, 1),
    signal,
    onEvent: () => undefined,
  });
  if (outcome.ok) return { ok: true, ...outcome.answer };
  return { ok: false, cause: causeOf(outcome.failure, { step: 1, maxSteps: 1 }, redact) };
}
