import { setBedrockProviderModule, type AssistantMessage } from '@mariozechner/pi-ai';
import type { Digest, StreamEnding } from './digest';

/** pi imports Bedrock by a computed name, which a bundler cannot follow. */
export async function loadBedrock(): Promise<void> {
  const { bedrockProviderModule } = await import('@mariozechner/pi-ai/bedrock-provider');
  setBedrockProviderModule(bedrockProviderModule);
}

function endingOf({ stopReason, errorMessage = '', usage }: AssistantMessage): StreamEnding {
  // Usage comes in the last event.
  if (usage.totalTokens === 0)
    return stopReason === 'error' ? { kind: 'error', detail: errorMessage } : { kind: 'cut' };
  if (stopReason === 'stop' || stopReason === 'toolUse') return { kind: 'finished' };
  return { kind: 'stopped', reason: stopReason === 'length' ? 'max_tokens' : 'content_filtered' };
}

/** Bedrock's SDK does not use `fetch`, so pi's message is all there is to go by. */
export function digestBedrock(message: AssistantMessage): Digest {
  const { input, output, cacheRead, cacheWrite } = message.usage;
  return { ending: endingOf(message), tokens: { input, output, reasoning: 0, cacheRead, cacheWrite } };
}
