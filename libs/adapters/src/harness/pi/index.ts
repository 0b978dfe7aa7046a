import { ReviewError, type Harness } from '@pragent/domain';
import type { ModelConnection } from '../shared/model-connection';
import { VERTEX } from '../shared/providers';
import { BatchQueue } from './batch';
import { runAgent } from './run-agent';
import { describeModel, targetsOf, type PiOptions } from './target';

/** Throws a usage error for a provider that it cannot reach. Needs `watchedFetch` to be the global `fetch`. */
export function createPiHarness(connection: ModelConnection, given: PiOptions & { readonly batch?: boolean }): Harness {
  // The steps of a run are minutes apart in batches, and would each pay to write a five-minute cache.
  const options: PiOptions = given.batch
    ? { ...given, cacheTtl: '1h', batches: new BatchQueue(given.retryDelayMs) }
    : given;
  const targetFor = targetsOf(connection, options);
  return {
    describe(model) {
      const target = targetFor(model);
      if (given.batch && (target.model.api !== 'anthropic-messages' || connection.provider === VERTEX)) {
        throw new ReviewError('usage', "--batch needs Anthropic's own API; drop it, or set PRAGENT_PROVIDER=anthropic");
      }
      return describeModel(target, options);
    },
    run: (request) => runAgent(request, targetFor(request.model), options),
  };
}
