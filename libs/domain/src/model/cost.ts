/** No token is counted twice: `input` is without cached tokens, and `output` is without `reasoning`. */
export interface Tokens {
  readonly input: number;
  readonly output: number;
  readonly reasoning: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

/** USD per million tokens. `cacheWrite` is the price for the cache lifetime in use. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  /** What a call costs in place of this when its prompt is longer than `afterTokens`. */
  readonly long?: Price & { readonly afterTokens: number };
}

export const NO_TOKENS: Tokens = { input: 0, output: 0, reasoning: 0, cacheRead: 0, cacheWrite: 0 };

/** For a model of no known maker. */
export const ASSUMED_PRICE: Price = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };

export const sumTokens = (all: readonly Tokens[]): Tokens =>
  all.reduce(
    (a, b) => ({
      input: a.input + b.input,
      output: a.output + b.output,
      reasoning: a.reasoning + b.reasoning,
      cacheRead: a.cacheRead + b.cacheRead,
      cacheWrite: a.cacheWrite + b.cacheWrite,
    }),
    NO_TOKENS,
  );

export const totalTokens = (tokens: Tokens): number =>
  tokens.input + tokens.output + tokens.reasoning + tokens.cacheRead + tokens.cacheWrite;

/** No call is empty, so zeros mean that the provider does not count. */
export const isUncounted = (call: Tokens): boolean => totalTokens(call) === 0;

export const promptTokens = ({ input, cacheRead, cacheWrite }: Tokens): number => input + cacheRead + cacheWrite;

export const costOf = (tokens: Tokens, price: Price): number =>
  (tokens.input * price.input +
    (tokens.output + tokens.reasoning) * price.output +
    tokens.cacheRead * price.cacheRead +
    tokens.cacheWrite * price.cacheWrite) /
  1_000_000;

export const priceAt = (price: Price, promptLength: number): Price =>
  price.long && promptLength > price.long.afterTokens ? price.long : price;

export const costOfCall = (tokens: Tokens, price: Price): number =>
  costOf(tokens, priceAt(price, promptTokens(tokens)));

/** An unknown cost is not zero, so it makes the sum unknown. */
export const sumCosts = (costs: readonly (number | null)[]): number | null =>
  costs.every((cost) => cost !== null) ? Math.round(costs.reduce((a, b) => a + b, 0) * 1e6) / 1e6 : null;

export const totalCost = (spending: readonly { tokens: Tokens; price: Price | undefined }[]): number | null =>
  sumCosts(spending.map(({ tokens, price }) => (price ? costOf(tokens, price) : null)));
