import type { Context, Message } from '@mariozechner/pi-ai';
import { totalTokens, type Call, type Tokens } from '@pragent/domain';

/** For the provider's own instructions on tool use. */
const PREAMBLE_TOKENS = 1000;
const TOKENS_PER_MESSAGE = 50;

/** A token holds at least one byte. Code has three or four to a token, but rare scripts and encoded data come near one. */
const mostTokensIn = (text: string) => Buffer.byteLength(text);

function mostTokensOf({ content }: Message): number {
  const texts =
    typeof content === 'string'
      ? [content]
      : content.map((block) => (block.type === 'text' ? block.text : JSON.stringify(block)));
  return texts.reduce((sum, text) => sum + mostTokensIn(text), TOKENS_PER_MESSAGE);
}

/** The most that a request can count. Given the last response's usage, only the messages since then go by their bytes. */
export function boundInput(
  { systemPrompt = '', tools = [], messages }: Context,
  shared: string,
  last: Tokens | undefined,
): Omit<Call, 'maxOutputTokens'> {
  const counted = last ? messages.findLastIndex(({ role }) => role === 'assistant') + 1 : 0;
  const uncounted = messages.slice(counted).reduce((sum, message) => sum + mostTokensOf(message), PREAMBLE_TOKENS);
  if (last) return { inputTokens: totalTokens(last) + uncounted };
  const opening = mostTokensIn(systemPrompt) + mostTokensIn(JSON.stringify(tools));
  return { inputTokens: opening + uncounted, sharedTokens: opening + mostTokensIn(shared) };
}
