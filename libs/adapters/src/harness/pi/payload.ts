import type { Message } from '@mariozechner/pi-ai';
import type { Effort } from '@pragent/domain';
import { thinksAdaptively } from './catalog';
import type { ModelTarget, PiOptions } from './target';

type Block = Record<string, unknown>;

interface WireMessage {
  readonly role?: string;
  cache_control?: unknown;
  readonly content?: string | Block[] | null;
}

/** The parts of a request body, fresh from pi, that are changed in place. */
export interface Payload extends Block {
  readonly tools?: Block[];
  readonly system?: Block[];
  readonly messages?: WireMessage[];
  readonly input?: WireMessage[];
}

/** pi drops a signed thinking block without text, and Claude wants its history whole, so such a block travels with this. */
const BLANK_THINKING = '\0blank\0';

export function withBlankThinkingKept(messages: Message[], { model }: ModelTarget): Message[] {
  if (model.api !== 'anthropic-messages') return messages;
  return messages.map((message) => {
    if (message.role !== 'assistant') return message;
    const content = message.content.map((block) =>
      block.type === 'thinking' && block.thinkingSignature && block.thinking.trim() === ''
        ? { ...block, thinking: BLANK_THINKING + block.thinking }
        : block,
    );
    return { ...message, content };
  });
}

const blocksOf = (message?: WireMessage): Block[] => (Array.isArray(message?.content) ? message.content : []);

const firstUserBlocks = (payload: Payload) =>
  blocksOf((payload.messages ?? payload.input)?.find(({ role }) => role === 'user'));

function restoreBlankThinking(payload: Payload): void {
  for (const block of payload.messages?.flatMap(blocksOf) ?? []) {
    if (typeof block.thinking === 'string') block.thinking = block.thinking.replace(BLANK_THINKING, '');
  }
}

/** pi marks the last tool, which the system prompt's mark covers already. */
function moveMarkToShared(payload: Payload): void {
  const tool = payload.tools?.at(-1);
  const [shared] = firstUserBlocks(payload);
  if (!tool?.cache_control || !shared) return;
  shared.cache_control = tool.cache_control;
  delete tool.cache_control;
}

/** Over chat completions pi marks no tool result, so each would be paid in full at every later step. */
function markLastToolResult(payload: Payload): void {
  const last = payload.messages?.at(-1);
  // LiteLLM takes this mark from the message, and not from its content.
  if (last?.role === 'tool') last.cache_control = firstUserBlocks(payload)[0]?.cache_control;
}

/** pi places Bedrock's marks only for the models that it knows. */
function addCachePoints(payload: Payload, cacheTtl: PiOptions['cacheTtl']): void {
  const point = { cachePoint: { type: 'default', ...(cacheTtl === '1h' && { ttl: cacheTtl }) } };
  payload.system?.push(point);
  blocksOf(payload.messages?.at(-1)).push(point);
  const opening = firstUserBlocks(payload);
  if (opening[1] !== point) opening.splice(1, 0, point);
}

interface Settings {
  readonly target: ModelTarget;
  readonly options: PiOptions;
  readonly effort?: Effort;
  readonly taskBudget?: number;
}

function claudeThinking({ target, effort, taskBudget }: Settings): Block | undefined {
  if (!thinksAdaptively(target.model.id)) return undefined;
  const output_config = { effort, task_budget: taskBudget && { type: 'tokens', total: taskBudget } };
  // Summaries keep the stream moving during a long thought.
  return { thinking: { type: 'adaptive', display: 'summarized' }, ...((effort ?? taskBudget) && { output_config }) };
}

export function shapePayload(payload: Payload, settings: Settings): void {
  const { model, caching } = settings.target;
  if (caching === 'breakpoints') {
    Object.assign(firstUserBlocks(payload)[0] ?? {}, { prompt_cache_breakpoint: { mode: 'explicit' } });
  }
  if (caching !== 'marks') return;

  if (model.api === 'bedrock-converse-stream') {
    addCachePoints(payload, settings.options.cacheTtl);
    payload.additionalModelRequestFields = claudeThinking(settings);
    return;
  }
  moveMarkToShared(payload);
  if (model.api === 'anthropic-messages') {
    restoreBlankThinking(payload);
    Object.assign(payload, claudeThinking(settings));
  } else {
    markLastToolResult(payload);
    // pi adds OpenAI's own cache fields beside one-hour marks.
    delete payload.prompt_cache_key;
    delete payload.prompt_cache_retention;
  }
}
