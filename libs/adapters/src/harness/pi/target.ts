import type { Api, Model } from '@mariozechner/pi-ai';
import { ReviewError } from '@pragent/domain';
import type { ModelConnection } from '../model-connection';
import {
  cachesByBreakpoint,
  cachesByMark,
  findListing,
  isReasoningGpt,
  knownProviders,
  modelsOf,
  type Listing,
} from './catalog';
import type { PiOptions } from './options';

/** One model at one endpoint, and how to speak to it. */
export interface Target {
  readonly connection: ModelConnection;
  readonly model: Model<Api>;
  readonly listing?: Listing;
  readonly contextWindow?: number;
  /** Anthropic's marks or OpenAI's breakpoints, both billed for writing, or whatever the provider does unasked. */
  readonly caching: 'marks' | 'breakpoints' | 'automatic';
}

const MAX_OUTPUT_TOKENS = 16_384;
const OUTPUT_SHARE_OF_WINDOW = 1 / 4;

/** What vLLM, Ollama, llama.cpp and LiteLLM all accept. */
const PLAIN_COMPLETIONS = {
  supportsStore: false,
  supportsDeveloperRole: false,
  supportsReasoningEffort: false,
  supportsStrictMode: false,
  maxTokensField: 'max_tokens',
} as const;

/** Anthropic's SDK adds `/v1` itself, and the others do not. */
function baseUrlFor(api: Api, given: string | undefined, home: Model<Api> | undefined): string {
  const url = given ?? home?.baseUrl ?? '';
  if (api === 'anthropic-messages') return url.replace(/\/v1$/, '');
  return given === undefined && home?.api === 'anthropic-messages' ? `${url}/v1` : url;
}

function cachingOf(api: Api, id: string): Target['caching'] {
  if (api === 'anthropic-messages') return 'marks';
  if (cachesByMark(id) && (api === 'openai-completions' || api === 'bedrock-converse-stream')) return 'marks';
  return cachesByBreakpoint(id) && api.endsWith('openai-responses') ? 'breakpoints' : 'automatic';
}

export function targetsOf(connection: ModelConnection, options: PiOptions): (model: string) => Target {
  const { provider, baseUrl } = connection;
  const listed = modelsOf(provider);
  if (listed.length === 0 && baseUrl === undefined) {
    throw new ReviewError(
      'usage',
      `Unknown provider ${JSON.stringify(provider)}: set PRAGENT_BASE_URL to its endpoint, or PRAGENT_PROVIDER to one of ${knownProviders().join(', ')}.`,
    );
  }

  return (id) => {
    const home = listed.find((model) => model.id === id) ?? listed[0];
    const api = connection.api ?? home?.api ?? 'openai-completions';
    const listing = findListing(provider, id);
    const contextWindow = options.contextLimit ?? listing?.contextWindow;
    const caching = cachingOf(api, id);
    const isPlain = api === 'openai-completions' && baseUrl !== undefined && !isReasoningGpt(id);
    const model: Model<Api> = {
      id,
      name: id,
      provider,
      api,
      baseUrl: baseUrlFor(api, baseUrl, home),
      headers: home?.headers,
      // Claude's thinking is set in the payload, since pi's way is refused by newer models.
      reasoning: caching !== 'marks' && (listing?.reasoning ?? isReasoningGpt(id)),
      thinkingLevelMap: listing?.thinkingLevelMap,
      input: ['text'],
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
      contextWindow: contextWindow ?? Infinity,
      maxTokens: Math.min(
        MAX_OUTPUT_TOKENS,
        listing?.maxTokens ?? Infinity,
        Math.ceil((contextWindow ?? Infinity) * OUTPUT_SHARE_OF_WINDOW),
      ),
      compat: {
        ...(home?.id === id && home.compat),
        ...(isPlain && PLAIN_COMPLETIONS),
        ...(caching === 'marks' && { cacheControlFormat: 'anthropic' }),
      },
    };
    return { connection, model, listing, contextWindow, caching };
  };
}
