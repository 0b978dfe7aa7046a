import {
  clampThinkingLevel,
  stream,
  streamSimple,
  type AssistantMessageEventStream,
  type CacheRetention,
  type Context,
} from '@mariozechner/pi-ai';
import type { Effort } from '@pragent/domain';
import { shapePayload, withBlankThinkingKept, type Payload } from './payload';
import { TASK_BUDGET_HEADERS, type ModelTarget, type PiOptions } from './target';

export interface ModelCall {
  readonly target: ModelTarget;
  readonly options: PiOptions;
  readonly context: Context;
  readonly effort?: Effort;
  /** Only for a target that takes it. */
  readonly taskBudget?: number;
  /** The same for all runs that share a prefix. */
  readonly cacheKey: string;
}

/** Without some key pi would take one from the environment. It never leaves the process. */
const NO_KEY = '<none>';
const LONGEST_TIMER_MS = 2 ** 31 - 1;

function cacheRetention({ target, options }: ModelCall): CacheRetention {
  if (target.caching !== 'marks') return 'short';
  if (target.model.api === 'bedrock-converse-stream') return 'none';
  return options.cacheTtl === '1h' ? 'long' : 'short';
}

export function startStream(call: ModelCall, signal: AbortSignal): AssistantMessageEventStream {
  const { target, effort, taskBudget } = call;
  const { model, connection } = target;
  const context = { ...call.context, messages: withBlankThinkingKept(call.context.messages, target) };
  // Given no level, pi switches reasoning off, which some models refuse.
  const level = clampThinkingLevel(model, effort ?? 'medium');
  const reasoning = level === 'off' ? undefined : level;
  const common = {
    signal,
    apiKey: connection.apiKey ?? NO_KEY,
    maxTokens: model.maxTokens,
    sessionId: call.cacheKey,
    cacheRetention: cacheRetention(call),
    // The SDKs' own retries would pass the meter by, and their waits ignore the signal.
    maxRetries: 0,
    timeoutMs: LONGEST_TIMER_MS,
    onPayload(given: unknown) {
      const payload = given as Payload;
      shapePayload(payload, call);
      if (target.endpointId !== model.id) payload['modelId' in payload ? 'modelId' : 'model'] = target.endpointId;
    },
    headers: taskBudget === undefined ? undefined : TASK_BUDGET_HEADERS,
  };

  if (model.api.startsWith('google-') || model.api === 'mistral-conversations') {
    const half = Math.floor(model.maxTokens / 2);
    return streamSimple(model, context, { ...common, reasoning, thinkingBudgets: { medium: half, high: half } });
  }
  return stream(model, context, {
    ...common,
    reasoningEffort: reasoning,
    interleavedThinking: false,
    azureBaseUrl: connection.baseUrl,
    // The variable that maps models to deployments is the default connection's.
    azureDeploymentName: connection.name && target.endpointId,
    region: target.region,
    bearerToken: connection.apiKey,
  });
}
