import {
  clampThinkingLevel,
  stream,
  streamSimple,
  type AssistantMessageEventStream,
  type CacheRetention,
  type Context,
} from '@mariozechner/pi-ai';
import type { Effort } from '@pragent/domain';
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

/** Without some key pi would take one from the environment, or sign in by itself. It never leaves the process. */
const NO_KEY = 'none';

function cacheRetention({ target, options }: ModelCall): CacheRetention {
  if (target.caching !== 'marks') return 'short';
  return options.cacheTtl === '1h' ? 'long' : 'short';
}

export function startStream(call: ModelCall, signal: AbortSignal): AssistantMessageEventStream {
  const { target, context, effort, taskBudget } = call;
  const { model, connection } = target;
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
    onPayload(payload: unknown) {
      if (target.endpointId !== model.id) Object.assign(payload as object, { model: target.endpointId });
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
  });
}
