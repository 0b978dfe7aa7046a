import type { Api, Model } from '@mariozechner/pi-ai';
import { ReviewError } from '@pragent/domain';
import type { ModelConnection } from '../shared/model-connection';
import { AZURE, BEDROCK, bedrockRegionIn, makerOf, VERTEX } from '../shared/providers';

const BEDROCK_ARN = /^arn:aws[\w-]*:bedrock:(?<region>[a-z0-9-]+):\d*:(?<kind>[\w-]+)\/(?<resource>.+)$/;

/** The model that an id stands for, by the name that its price and its ways are known under. */
export function modelBehind(id: string, { provider, deployments = {} }: ModelConnection): string {
  const stated = Object.hasOwn(deployments, id) ? deployments[id] : undefined;
  const { kind, resource = id } = BEDROCK_ARN.exec(id)?.groups ?? {};
  const plain = stated ?? (kind === 'inference-profile' || kind === 'foundation-model' ? resource : id);
  // Vertex AI writes a snapshot's date after an @.
  return provider === VERTEX ? plain.replace(/@default$/, '').replace('@', '-') : plain;
}

/** An ARN works only in its own region, whatever else is set. */
export function regionOf(id: string, connection: ModelConnection, home: Model<Api> | undefined): string | undefined {
  const named = BEDROCK_ARN.exec(id)?.groups?.region ?? connection.region;
  return named ?? (connection.hasAwsProfile ? undefined : (bedrockRegionIn(home?.baseUrl) ?? 'us-east-1'));
}

/** From GPT-5.4 chat completions refuses tools with reasoning, and the pro and Codex models were never offered there. */
const NEEDS_RESPONSES = /(?:^|\/)(?:gpt-(?:5\.(?:[4-9]|\d\d)|[6-9])|(?:gpt-5[\d.]*|o\d)-(?:pro|codex))/;

/** Whether a base URL is the provider's own API at another address, and not a server of chat completions. */
function speaksOwnProtocol({ name, provider, auth, baseUrl = '' }: ModelConnection): boolean {
  if (provider === 'anthropic') return true;
  if (provider === BEDROCK) return auth !== undefined || !baseUrl.endsWith('/v1');
  if (provider === VERTEX && baseUrl.endsWith('/openapi')) return false;
  if (provider === 'google' && baseUrl.endsWith('/openai')) return false;
  if (provider === AZURE && /\.azure\.com(\/openai)?$/.test(baseUrl)) return true;
  if (provider === AZURE || provider === VERTEX) return name !== undefined || auth !== undefined;
  return name !== undefined && provider !== 'openai';
}

/** `listed` is the provider's protocol for this model at its own address. */
export function protocolFor(model: string, connection: ModelConnection, listed: Api | undefined): Api {
  const { provider, baseUrl } = connection;
  const own = baseUrl === undefined || speaksOwnProtocol(connection) ? listed : undefined;
  const api = connection.api ?? own;
  if (api === 'google-vertex' && provider === VERTEX && makerOf(model) === 'anthropic') return 'anthropic-messages';
  if (api) return api;
  // A provider whose own protocol is chat completions translates for such a model.
  if (!NEEDS_RESPONSES.test(model) || listed === 'openai-completions') return 'openai-completions';
  return provider === AZURE ? AZURE : 'openai-responses';
}

function vertexHost(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  return /^(us|eu)$/.test(region) ? `aiplatform.${region}.rep.googleapis.com` : `${region}-aiplatform.googleapis.com`;
}

/** Up to the location, under which each publisher has its models. */
function vertexUrl({ name, baseUrl, project, region }: ModelConnection): string {
  if (baseUrl?.includes('/locations/')) return baseUrl;
  if (project === undefined || region === undefined) {
    const keys = name === undefined ? '' : `project and region in the connection ${name}, or `;
    const fix = `set ${keys}GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION`;
    throw new ReviewError('usage', `Vertex AI needs a project and a region: ${fix}.`);
  }
  const root = baseUrl ?? `https://${vertexHost(region)}`;
  return `${root}${/\/v1(beta\d*)?$/.test(root) ? '' : '/v1'}/projects/${project}/locations/${region}`;
}

/** `home` is the provider's entry for this model, or else for any. */
export function baseUrlFor(api: Api, connection: ModelConnection, home: Model<Api> | undefined): string {
  const { name, provider, baseUrl, auth } = connection;
  // With a key, Gemini on Vertex AI needs no project.
  if ((api === 'anthropic-messages' && provider === VERTEX) || (api === 'google-vertex' && auth)) {
    return vertexUrl(connection);
  }
  // pi would take the address from a variable, which is the default connection's.
  if (api === AZURE && name !== undefined && baseUrl === undefined) {
    throw new ReviewError('usage', `The connection ${name} needs a base_url, like https://RESOURCE.openai.azure.com.`);
  }
  const url = baseUrl ?? home?.baseUrl ?? '';
  // Anthropic's SDK adds `/v1` itself, and the others do not.
  if (api === 'anthropic-messages') return url.replace(/\/v1$/, '');
  return baseUrl === undefined && home?.api === 'anthropic-messages' ? `${url}/v1` : url;
}
