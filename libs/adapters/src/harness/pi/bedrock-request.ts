import type { Message } from '@mariozechner/pi-ai';
import type { Payload } from './payload';
import type { ModelCall } from './start-stream';
import type { WireObject } from './wire/digest';

/** Half of a surrogate pair is no valid JSON to a provider. */
const textBlock = (text: string): WireObject => ({ text: Buffer.from(text).toString() });

function blocksOf(message: Message): WireObject[] {
  if (typeof message.content === 'string') return [textBlock(message.content)];
  const content = message.content.flatMap((block): WireObject[] => {
    if (block.type === 'text') return [textBlock(block.text)];
    return block.type === 'toolCall'
      ? [{ toolUse: { toolUseId: block.id, name: block.name, input: block.arguments } }]
      : [];
  });
  if (message.role !== 'toolResult') return content;
  return [{ toolResult: { toolUseId: message.toolCallId, content, status: message.isError ? 'error' : undefined } }];
}

function payloadOf({ context: { systemPrompt, messages, tools = [] }, target: { model } }: ModelCall): Payload {
  const turns: { role: string; content: WireObject[] }[] = [];
  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    if (turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    turns.at(-1)?.content.push(...blocksOf(message));
  }
  const specs = tools.map(({ name, description, parameters: json }) => ({ name, description, inputSchema: { json } }));
  return {
    system: systemPrompt ? [textBlock(systemPrompt)] : undefined,
    messages: turns,
    toolConfig: { tools: specs.map((toolSpec) => ({ toolSpec })) },
    inferenceConfig: { maxTokens: model.maxTokens },
  };
}

/**
 * A ConverseStream request to `model.baseUrl`. Without a key it is still to be signed, by `authorize`.
 * pi's own client would retry past the meter, hide the response's status and headers, and drop redacted reasoning.
 */
export function bedrockRequest(call: ModelCall): Request {
  const { model, endpointId, connection } = call.target;
  const key = connection.apiKey === undefined ? undefined : { authorization: `Bearer ${connection.apiKey}` };
  return new Request(`${model.baseUrl}/model/${encodeURIComponent(endpointId)}/converse-stream`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...key },
    body: JSON.stringify(payloadOf(call)),
  });
}
