import { BEDROCK, VERTEX } from '../shared/providers';
import type { ModelTarget } from './target';

interface Addressed {
  readonly url: string;
  readonly payload: object;
}

/** Moves a request to where a cloud wants it, which the protocol's writer does not know. */
export async function addressed({ url, payload }: Addressed, target: ModelTarget): Promise<Addressed> {
  const { connection, model, endpointId, region } = target;
  if (connection.provider === BEDROCK && connection.baseUrl === undefined) {
    const { bedrockUrl } = await import('../sign-in/aws');
    return { url: (await bedrockUrl(region)) + url.slice(model.baseUrl.length), payload };
  }
  if (model.api !== 'anthropic-messages' || connection.provider !== VERTEX) return { url, payload };
  // Vertex AI takes Anthropic's messages with the model in the path, and the version in the body.
  const id = encodeURIComponent(endpointId).replace('%40', '@');
  return {
    url: `${model.baseUrl}/publishers/anthropic/models/${id}:streamRawPredict`,
    payload: { ...payload, model: undefined, anthropic_version: 'vertex-2023-10-16' },
  };
}
