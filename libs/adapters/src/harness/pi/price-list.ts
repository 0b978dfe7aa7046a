/** Prices and windows from Pydantic's genai-prices. The bundle keeps only its data, so the matching is done here. */
import { findProvider, type MatchLogic, type ModelInfo, type ModelPrice } from '@pydantic/genai-prices';
import { makerOf } from '../shared/providers';

/** USD per million tokens, as in the config. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cache_read?: number;
  readonly cache_write?: number;
}

export interface ListedPrice {
  readonly rates: Rates;
  /** For a prompt of more than `afterTokens`. */
  readonly long?: { readonly afterTokens: number; readonly rates: Rates };
  readonly contextWindow?: number;
}

/** The list's names, where pi has others. */
const LISTED_AS: ReadonlyMap<string, string> = new Map([
  ['amazon-bedrock', 'aws'],
  ['azure-openai-responses', 'azure'],
  ['cloudflare-workers-ai', 'cloudflare'],
  ['google-vertex', 'google'],
  ['xai', 'x-ai'],
]);

/** Each maker's dearest model in general use. */
const TOP_MODELS: ReadonlyMap<string | undefined, string> = new Map([
  ['anthropic', 'claude-fable-5-1'],
  ['openai', 'gpt-6-astra'],
  ['google', 'gemini-4-argon'],
]);
const TOP_PRO_MODEL = 'gpt-5.5-pro';

/** Without what a gateway or a cloud puts before it, as in `anthropic/` and `eu.anthropic.`. */
export const makersName = (id: string): string => /(?:^|[/.:])((?:claude-|gpt-|gemini-|o\d\b).*)/.exec(id)?.[1] ?? id;

function matches(logic: MatchLogic, id: string): boolean {
  if ('or' in logic) return logic.or.some((each) => matches(each, id));
  if ('and' in logic) return logic.and.every((each) => matches(each, id));
  if ('equals' in logic) return id === logic.equals.toLowerCase();
  if ('contains' in logic) return id.includes(logic.contains.toLowerCase());
  if ('starts_with' in logic) return id.startsWith(logic.starts_with.toLowerCase());
  return 'ends_with' in logic ? id.endsWith(logic.ends_with.toLowerCase()) : new RegExp(logic.regex).test(id);
}

function amountAt(price: ModelPrice[string], promptTokens: number): number | undefined {
  return typeof price === 'object'
    ? (price.tiers.findLast(({ start }) => promptTokens > start)?.price ?? price.base)
    : price;
}

/** The newest prices that have begun. Where they change with the hour, the highest. */
function pricesOn({ prices }: ModelInfo, now: number): ModelPrice | undefined {
  if (!Array.isArray(prices)) return prices;
  const begun = prices.filter(
    ({ constraint: from }) => from?.type !== 'start_date' || Date.parse(from.start_date) <= now,
  );
  const outputOf = (each: ModelPrice) => amountAt(each.output_mtok, 0) ?? 0;
  const since = begun.findLastIndex(({ constraint }) => constraint?.type !== 'time_of_date');
  return begun
    .slice(Math.max(since, 0))
    .map((each) => each.prices)
    .sort((a, b) => outputOf(b) - outputOf(a))[0];
}

/** As that provider sells it. */
export function listedPrice(provider: string | undefined, id: string, now = Date.now()): ListedPrice | undefined {
  const providerId = LISTED_AS.get(provider ?? '') ?? provider;
  const seller = providerId === undefined ? undefined : findProvider({ providerId });
  const name = id.toLowerCase();
  const model = seller?.id === providerId ? seller?.models.find(({ match }) => matches(match, name)) : undefined;
  const prices = model && pricesOn(model, now);
  if (!prices?.input_mtok || !prices.output_mtok) return undefined;

  const ratesAt = (promptTokens: number): Rates => ({
    input: amountAt(prices.input_mtok, promptTokens) ?? 0,
    output: amountAt(prices.output_mtok, promptTokens) ?? 0,
    cache_read: amountAt(prices.cache_read_mtok, promptTokens),
  });
  const afterTokens = typeof prices.input_mtok === 'object' ? prices.input_mtok.tiers[0]?.start : undefined;
  const long = afterTokens === undefined ? undefined : { afterTokens, rates: ratesAt(Infinity) };
  return { rates: ratesAt(0), long, contextWindow: model?.context_window };
}

/** A gateway that the list does not know is taken to serve a model on its maker's terms. */
export const makersPrice = (id: string): ListedPrice | undefined =>
  listedPrice(makerOf(makersName(id)), makersName(id));

/** What a model that is in no list counts like, if its name tells its maker. OpenAI's open models are served anywhere. */
export function topModelOf(id: string): (ListedPrice & { readonly name: string }) | undefined {
  const own = makersName(id);
  const maker = own.startsWith('gpt-oss') ? undefined : makerOf(own);
  const name = maker === 'openai' && /-pro\b/.test(own) ? TOP_PRO_MODEL : TOP_MODELS.get(maker);
  const listed = name === undefined ? undefined : listedPrice(maker, name);
  return name === undefined ? undefined : listed && { ...listed, name };
}
