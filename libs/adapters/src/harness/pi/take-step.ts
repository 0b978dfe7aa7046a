import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, type Call, type RunFailure, type RunRequest, type Tokens } from '@pragent/domain';
import { callModel, type Attempt } from './call-model';
import type { Fault } from './faults';
import { rawAnswer, type ModelReply } from './reply';
import type { ModelCall } from './start-stream';

interface Step extends Pick<RunRequest<unknown>, 'meter' | 'signal' | 'onEvent'> {
  readonly step: number;
  readonly input: Omit<Call, 'maxOutputTokens'>;
  readonly record: (entry: object) => void;
}

type StepResult = { readonly reply: ModelReply; readonly tokens?: Tokens } | { readonly failure: RunFailure };

const RETRIES = 3;
/** Waiting longer would only turn the provider's reason into a timeout. */
const LONGEST_RETRY_AFTER_MS = 300_000;

function failureOf({ kind, detail, status }: Fault, reply: ModelReply | undefined, attempts: number): RunFailure {
  if (kind === 'overflow') return { kind: 'context_overflow', detail };
  if (kind === 'stopped' || kind === 'output_limit')
    return { kind: 'no_answer', detail, answer: reply && rawAnswer(reply) };
  return { kind: 'provider_error', detail, status, attempts, isTransient: kind === 'transient' };
}

/** `undefined` when the meter allows no call, or too little output for the answer. */
async function meteredCall(call: ModelCall, { step, input, meter, signal, onEvent, record }: Step, isRetry: boolean) {
  const { model } = call.target;
  const permit = await meter.admit({ ...input, maxOutputTokens: model.maxTokens }, signal);
  if (permit && !isRetry) onEvent({ type: 'step', step });
  if (!permit || signal.aborted) {
    permit?.settle('unbilled');
    return undefined;
  }
  const target = { ...call.target, model: { ...model, maxTokens: permit.maxOutputTokens } };
  const attempt = await callModel({ ...call, target }, signal, () => onEvent({ type: 'first_token', step })).catch(
    (error: unknown): Attempt => ({ usage: 'unknown', fault: { kind: 'permanent', detail: messageOf(error) } }),
  );
  const { usage, tokens, reply, fault } = attempt;
  permit.settle(usage);
  if (usage !== 'unbilled') {
    record({ type: 'response', step, content: reply?.message.content, brokenCalls: reply?.brokenCalls, tokens });
    onEvent({ type: 'step_done', step, tokens });
  }
  if (fault) record({ type: 'error', step, ...fault });
  return fault?.kind === 'output_limit' && permit.maxOutputTokens < model.maxTokens ? undefined : attempt;
}

/** One model turn, tried again after a transient fault. */
export async function takeStep(call: ModelCall, context: Step): Promise<StepResult> {
  const { step, signal, onEvent } = context;
  for (let attempts = 1; !signal.aborted; attempts++) {
    const attempt = await meteredCall(call, context, attempts > 1);
    if (context.signal.aborted) break;
    if (!attempt) return { failure: { kind: 'budget_exceeded', step } };
    if (!attempt.fault) return { reply: attempt.reply, tokens: attempt.tokens };

    const { kind, status, detail, retryAfterMs } = attempt.fault;
    if (kind !== 'transient' || attempts > RETRIES || (retryAfterMs ?? 0) > LONGEST_RETRY_AFTER_MS) {
      return { failure: failureOf(attempt.fault, attempt.reply, attempts) };
    }
    const delayMs = retryAfterMs ?? call.options.retryDelayMs * 2 ** (attempts - 1);
    onEvent({ type: 'retry', step, delayMs, reason: status === undefined ? detail : `HTTP ${status}: ${detail}` });
    await sleep(delayMs, undefined, { signal }).catch(() => undefined);
  }
  return { failure: { kind: 'aborted' } };
}
