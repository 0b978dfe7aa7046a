import { createHash } from 'node:crypto';
import { isGateway, tokensIn, type ModelRequest } from './types';

export const MAX_MARKS = 4;
const LOOK_BACK_BLOCKS = 20;
const MIN_CACHED_TOKENS = 1024;

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));

/** What a gateway makes of a chat-completions request. A tool result's mark counts only on its message. */
const translated = ({ messages, ...body }) => ({
  ...body,
  messages: messages.map(({ role, content, tool_calls = [], cache_control }) => ({
    content: role === 'tool' ? [{ content, cache_control }] : [...blocksOf(content), ...tool_calls],
  })),
});

/** The prefix that ends at each block, in the order that Anthropic caches them. */
function prefixesOf(body) {
  const hash = createHash('sha1').update(
    JSON.stringify([body.model, body.tool_choice, body.thinking, body.output_config]),
  );
  const blocks = [
    ...(body.tools ?? []),
    ...blocksOf(body.system),
    ...body.messages.flatMap((m) => blocksOf(m.content)),
  ];
  let tokens = 0;
  return blocks.map(({ cache_control: mark, ...block }, index) => {
    const text = JSON.stringify(block);
    tokens += tokensIn(text);
    return { index, tokens, marked: mark !== undefined, key: hash.update(text).copy().digest('hex') };
  });
}

/** Bills a request to Claude by Anthropic's cache rules. `written` joins `entries` when its response begins. */
export function billPrompt(request: ModelRequest, entries: ReadonlySet<string>) {
  if (request.protocol !== 'anthropic-messages' && !isGateway(request)) return undefined;
  const prefixes = prefixesOf(isGateway(request) ? translated(request.body) : request.body);
  const marks = prefixes.filter(({ marked }) => marked);
  const cacheable = marks.filter(({ tokens }) => tokens >= MIN_CACHED_TOKENS);
  const inReach = ({ index }) => marks.some((mark) => mark.index >= index && mark.index - index < LOOK_BACK_BLOCKS);
  const cacheRead = prefixes.findLast((prefix) => entries.has(prefix.key) && inReach(prefix))?.tokens ?? 0;
  const cacheWrite = Math.max(0, (cacheable.at(-1)?.tokens ?? 0) - cacheRead);
  return {
    marks: marks.length,
    written: cacheable.map(({ key }) => key),
    usage: { input: prefixes.at(-1).tokens - cacheRead - cacheWrite, cacheRead, cacheWrite },
  };
}
