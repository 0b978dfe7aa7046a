import type { Api, Model } from '@mariozechner/pi-ai';
import { ReviewError, type ModelFacts, type Price, type RunRequest } from '@pragent/domain';
import type { ModelConnection } from '../shared/model-connection';
import { authorizerOf, type Authorize } from '../sign-in';
import type { BatchQueue } from './batch';
import {
  cachesByBreakpoint,
  cachesByMark,
  findListing,
  isReasoningGpt,
  knownProviders,
  modelsOf,
  takesTaskBudget,
  type Listing,
} from './catalog';
import { baseUrlFor, modelBehind, protocolFor, regionOf } from './endpoint';
import { firstLimit } from './output-limit';
import { listedPrice, makersPrice, topModelOf, type ListedPrice, type Rates } from './price-list';
import { RetryWait } from './retry-wait';

export interface PiOptions {
  readonly cacheTtl: '5m' | '1h';
  /** Replaces every model's context window. */
  readonly contextLimit?: number;
  /** The output limit that each run starts with. */
  readonly maxOutputTokens?: number;
  readonly prices: Readonly<Record<string, Rates>>;
  /** The first of three waits, each twice the last. */
  readonly retryDelayMs: number;
  /** How long a provider may send nothing. */
  readonly stallMs: number;
  /** When present, every call waits in it, at half price. */
  readonly batches?: BatchQueue;
  /** Is given each token that a sign-in brings, to keep it out of all output. */
  readonly hide?: (secret: string) => void;
}

/** One model at one endpoint, and how to speak to it. */
export interface ModelTarget {
  readonly connection: ModelConnection;
  /** Shared by all models of the connection. */
  readonly wait: RetryWait;
  /** As it was written, with the name of its connection. */
  readonly name: string;
  /** What the endpoint calls it, which may be a deployment's name or an ARN. */
  readonly endpointId: string;
  /** For Bedrock. */
  readonly region?: string;
  readonly authorize: Authorize;
  /** Its `id` is that of the model behind `endpointId`. */
  readonly model: Model<Api>;
  readonly listing?: Listing;
  readonly contextWindow?: number;
  /** Anthropic's marks or OpenAI's breakpoints, both billed for writing, or whatever the provider does unasked. */
  readonly caching: 'marks' | 'breakpoints' | 'automatic';
}

/** What vLLM, Ollama, llama.cpp and LiteLLM all accept. */
const PLAIN_COMPLETIONS = {
  supportsStore: false,
  supportsDeveloperRole: false,
  supportsReasoningEffort: false,
  supportsStrictMode: false,
  maxTokensField: 'max_tokens',
} as const;

function cachingOf(api: Api, id: string): ModelTarget['caching'] {
  if (api === 'anthropic-messages') return 'marks';
  if (cachesByMark(id) && (api === 'openai-completions' || api === 'bedrock-converse-stream')) return 'marks';
  return cachesByBreakpoint(id) && api.endsWith('openai-responses') ? 'breakpoints' : 'automatic';
}

export function targetsOf(connection: ModelConnection, options: PiOptions): (model: string) => ModelTarget {
  const { provider, baseUrl } = connection;
  const listed = modelsOf(provider);
  if (listed.length === 0 && baseUrl === undefined) {
    const fix =
      connection.name === undefined
        ? 'set PRAGENT_BASE_URL to its endpoint, or PRAGENT_PROVIDER to'
        : `give the connection ${connection.name} a base_url, or as its provider`;
    throw new ReviewError(
      'usage',
      `Unknown provider ${JSON.stringify(provider)}: ${fix} one of ${knownProviders().join(', ')}.`,
    );
  }

  const wait = new RetryWait();
  const authorize = authorizerOf(connection, options.hide);
  return (name) => {
    const endpointId = connection.name === undefined ? name : name.slice(connection.name.length + 1);
    const id = modelBehind(endpointId, connection);
    const home = listed.find((model) => model.id === id) ?? listed[0];
    const api = protocolFor(id, connection, home?.api);
    const listing = findListing(provider, id);
    const contextWindow =
      options.contextLimit ?? priceInLists(provider, id, listing)?.contextWindow ?? listing?.contextWindow;
    const caching = cachingOf(api, id);
    const isPlain = api === 'openai-completions' && baseUrl !== undefined && !isReasoningGpt(id);
    const model: Model<Api> = {
      id,
      name: id,
      provider,
      api,
      baseUrl: baseUrlFor(api, connection, home),
      headers: home?.headers,
      // Claude's thinking is set in the payload, since pi's way is refused by newer models.
      reasoning: caching !== 'marks' && (listing?.reasoning ?? isReasoningGpt(id)),
      thinkingLevelMap: listing?.thinkingLevelMap,
      input: ['text'],
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
      contextWindow: contextWindow ?? Infinity,
      maxTokens: firstLimit({ listing, contextWindow }, options.maxOutputTokens),
      compat: {
        ...(home?.id === id && home.compat),
        ...(isPlain && PLAIN_COMPLETIONS),
        ...(caching === 'marks' && { cacheControlFormat: 'anthropic' }),
      },
    };
    return {
      connection,
      wait,
      name,
      endpointId,
      region: regionOf(endpointId, connection, home),
      authorize,
      model,
      listing,
      contextWindow,
      caching,
    };
  };
}

/** The maintained list comes before pi's, which is older but knows more providers. There a price of 0 is unknown. */
function priceInLists(provider: string, id: string, listing: Listing | undefined): ListedPrice | undefined {
  const { input = 0, output = 0, cacheRead = 0 } = listing?.cost ?? {};
  const older = input > 0 && output > 0 ? { rates: { input, output, cache_read: cacheRead || undefined } } : undefined;
  return listedPrice(provider, id) ?? makersPrice(id) ?? older;
}

export function describeModel(target: ModelTarget, { prices, cacheTtl, batches }: PiOptions): ModelFacts {
  const { caching, contextWindow, model, listing } = target;
  const billsCacheWrites = caching !== 'automatic';
  const writeFactor = { automatic: 1, breakpoints: 1.25, marks: cacheTtl === '1h' ? 2 : 1.25 }[caching];
  const share = batches ? 1 / 2 : 1;
  const inUse = ({ input, output, cache_read: read, cache_write: write }: Rates) => ({
    input: share * input,
    output: share * output,
    cacheRead: share * (read ?? (billsCacheWrites ? input / 10 : input)),
    cacheWrite: share * (write ?? input * writeFactor),
  });
  const priceOf = ({ rates, long }: ListedPrice): Price => ({
    ...inUse(rates),
    ...(long && { long: { ...inUse(long.rates), afterTokens: long.afterTokens } }),
  });

  const [rates] = [target.name, target.endpointId, model.id].flatMap(
    (name) => (Object.hasOwn(prices, name) && prices[name]) || [],
  );
  const known = rates ? { rates } : priceInLists(model.provider, model.id, listing);
  const top = known ? undefined : topModelOf(model.id);
  const assumed = top && { like: top.name, price: priceOf(top) };
  return { contextWindow, price: known && priceOf(known), assumed, billsCacheWrites };
}

// https://platform.claude.com/docs/en/build-with-claude/task-budgets
export const TASK_BUDGET_HEADERS = { 'anthropic-beta': 'task-budgets-2026-03-13' };
const MIN_TASK_BUDGET = 20_000;
const BYTES_PER_TOKEN = 3;

/** Only Anthropic's own endpoint is known to take the beta. A gateway may stand before a cloud that rejects it. */
const reachesAnthropic = ({ connection, model }: ModelTarget) =>
  connection.provider === 'anthropic' && model.api === 'anthropic-messages' && connection.baseUrl === undefined;

/** The value is part of the cache key, so it depends on nothing that differs between steps, or between runs of one prefix. */
export function taskBudgetFor(
  { taskTokens, shared }: Pick<RunRequest<unknown>, 'taskTokens' | 'shared'>,
  target: ModelTarget,
): number | undefined {
  if (taskTokens === undefined || !reachesAnthropic(target) || !takesTaskBudget(target.model.id)) return undefined;
  // The diff comes on top: a model that found its budget used up by the prompt would answer without looking.
  return Math.max(taskTokens, MIN_TASK_BUDGET) + Math.ceil(Buffer.byteLength(shared) / BYTES_PER_TOKEN);
}
