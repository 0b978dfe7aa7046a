import type { Context, Message } from '@mariozechner/pi-ai';
import type { Tokens } from '@pragent/domain';
import { promptTokens } from './call-model';

/** Code takes about three bytes a token, and hashes or encoded data about two. */
const BYTES_PER_TOKEN = 2;
/** For the provider's own instructions on tool use. */
const PREAMBLE_TOKENS = 1000;
const TOKENS_PER_MESSAGE = 50;

const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

function tokensOfMessage({ content }: Message): number {
  const texts =
    typeof content === 'string'
      ? [content]
      : content.map((block) => (block.type === 'text' ? block.text : JSON.stringify(block)));
  return texts.reduce((sum, text) => sum + tokensIn(text), TOKENS_PER_MESSAGE);
}

/** An upper estimate. Given the last response's usage, only the messages since then are guessed at. */
export function estimateInput({ systemPrompt = '', tools = [], messages }: Context, last: Tokens | undefined): number {
  const counted = last ? messages.findLastIndex(({ role }) => role === 'assistant') + 1 : 0;
  const start = last
    ? promptTokens(last) + last.output + last.reasoning
    : tokensIn(systemPrompt) + tokensIn(JSON.stringify(tools));
  return messages.slice(counted).reduce((sum, message) => sum + tokensOfMessage(message), start + PREAMBLE_TOKENS);
}
