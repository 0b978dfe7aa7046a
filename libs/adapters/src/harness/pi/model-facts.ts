import type { ModelFacts } from '@pragent/domain';
import type { ConfiguredPrice, PiOptions } from './options';
import type { Target } from './target';

/** In the registry a price of 0 means that nobody knows it. */
function listedPrice({ listing }: Target): ConfiguredPrice | undefined {
  if (!listing?.cost.input || !listing.cost.output) return undefined;
  return { input: listing.cost.input, output: listing.cost.output, cache_read: listing.cost.cacheRead || undefined };
}

export function describeModel(target: Target, { prices, cacheTtl, batches }: PiOptions): ModelFacts {
  const { caching, contextWindow, model } = target;
  const billsCacheWrites = caching !== 'automatic';
  const known = Object.hasOwn(prices, model.id) ? prices[model.id] : listedPrice(target);
  const writeFactor = { automatic: 1, breakpoints: 1.25, marks: cacheTtl === '1h' ? 2 : 1.25 }[caching];
  const share = batches ? 1 / 2 : 1;
  const price = known && {
    input: share * known.input,
    output: share * known.output,
    cacheRead: share * (known.cache_read ?? (billsCacheWrites ? known.input / 10 : known.input)),
    cacheWrite: share * (known.cache_write ?? known.input * writeFactor),
  };
  return { contextWindow, price, billsCacheWrites };
}
