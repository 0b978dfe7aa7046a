import * as z from 'zod';
import { ASSUMED_PRICE } from '../../model/cost';
import type { Cause } from '../../model/review';
import type { Model } from '../../ports/harness';
import { Ledger } from '../budget/ledger';
import { answerForm } from './answers';
import { causeOf } from './causes';

export type ModelTest =
  /** A model that greets in prose can be reached, but may be unable to call tools. */
  { readonly ok: true; readonly calledTool: boolean } | { readonly ok: false; readonly cause: Cause };

/** Asks for one greeting, through the same path that a review takes. */
export async function testModel(
  model: Model,
  signal: AbortSignal,
  redact: (text: string) => string,
): Promise<ModelTest> {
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
