import type { Effort } from '@pragent/domain';
import { isReasoningGpt, thinksAdaptively } from './catalog';
import type { ModelCall } from './start-stream';
import type { WireObject } from './wire/digest';

const DEFAULT_EFFORT = 'medium';
const GEMINI_BUDGETS: Record<Effort, number> = { low: 2048, medium: 8192, high: 24_576 };

function claude({ target, effort, taskBudget }: ModelCall): WireObject | undefined {
  if (target.caching !== 'marks' || !thinksAdaptively(target.model.id)) return undefined;
  const output_config = { effort, task_budget: taskBudget && { type: 'tokens', total: taskBudget } };
  // Summaries keep the stream moving during a long thought.
  return { thinking: { type: 'adaptive', display: 'summarized' }, ...((effort ?? taskBudget) && { output_config }) };
}

/** A deployment may have any name, so only a model that is known not to reason is taken not to. */
const mayReason = ({ target: { model, listing } }: ModelCall) =>
  model.reasoning || (listing?.reasoning !== false && !/(^|\/)gpt-[34]/.test(model.id));

/** No summary is asked for, as OpenAI refuses one to an organisation that it has not verified. */
function responses(call: ModelCall, payload: WireObject): WireObject {
  const effort = (payload.reasoning as { effort?: string } | undefined)?.effort ?? call.effort;
  if (!mayReason(call)) return { store: false };
  return { store: false, include: ['reasoning.encrypted_content'], reasoning: effort && { effort } };
}

function chatCompletions(call: ModelCall, payload: WireObject): WireObject {
  const { effort, target } = call;
  const { id, provider } = target.model;
  const isOpenAis = isReasoningGpt(id) || /^o\d/.test(id);
  const limit = isOpenAis && { max_tokens: undefined, max_completion_tokens: target.model.maxTokens };
  // From GPT-5.4 an effort is refused beside tools. From 5.6 that holds for the default effort too.
  if (/^gpt-(5\.([6-9]|\d\d)|[6-9])/.test(id)) return { ...limit, reasoning_effort: 'none' };
  if (/^gpt-5\.[45]/.test(id)) return { ...limit, reasoning_effort: undefined };

  const isSet = ['reasoning', 'reasoning_effort', 'thinking', 'enable_thinking'].some((field) => field in payload);
  const takesEffort = id.includes('claude') ? thinksAdaptively(id) : mayReason(call);
  if (effort === undefined || isSet || !takesEffort) return { ...limit };
  return provider === 'openrouter' ? { reasoning: { effort } } : { ...limit, reasoning_effort: effort };
}

/** Gemini 2.5 takes a number of tokens, which count against the output limit, and later ones take a level. */
function gemini(
  { target: { model }, effort = DEFAULT_EFFORT }: ModelCall,
  payload: WireObject,
): WireObject | undefined {
  const version = Number(/gemini-(\d+(?:\.\d+)?)/.exec(model.id)?.[1]);
  if (!(version >= 2.5)) return undefined;
  const level = effort === 'medium' && model.id.includes('gemini-3-pro') ? 'high' : effort;
  const amount =
    version < 3
      ? { thinkingBudget: Math.min(GEMINI_BUDGETS[effort], Math.floor(model.maxTokens / 2)) }
      : { thinkingLevel: level.toUpperCase() };
  const thinkingConfig = { includeThoughts: true, ...amount };
  return { generationConfig: { ...(payload.generationConfig as WireObject), thinkingConfig } };
}

/** Only Magistral has a prompt mode. Mistral's other models reason either fully or not at all. */
function mistral(call: ModelCall): WireObject | undefined {
  const { target, effort } = call;
  const isWanted = effort === undefined ? target.model.reasoning : mayReason(call);
  if (!isWanted || target.model.id.startsWith('magistral')) return undefined;
  return { prompt_mode: undefined, reasoning_effort: effort === 'low' ? 'none' : 'high' };
}

/** The fields that ask for reasoning in the protocol's own form, to lay over those that pi wrote. */
export function reasoningFields(call: ModelCall, payload: WireObject): WireObject | undefined {
  const { api } = call.target.model;
  if (api === 'anthropic-messages') return claude(call);
  if (api === 'bedrock-converse-stream') return { additionalModelRequestFields: claude(call) };
  if (api === 'mistral-conversations') return mistral(call);
  if (api.startsWith('google-')) return gemini(call, payload);
  return api.endsWith('openai-responses') ? responses(call, payload) : chatCompletions(call, payload);
}
