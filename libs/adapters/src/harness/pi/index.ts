import { ReviewError, type Harness } from '@pragent/domain';
import type { ModelConnection } from '../shared/model-connection';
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
  if (given.batch && targetFor(connection.model ?? '').model.api !== 'anthropic-messages') {
    throw new ReviewError('usage', "--batch needs Anthropic's own API; drop it, or set PRAGENT_PROVIDER=anthropic");
  }
  return {
    describe: (model) => describeModel(targetFor(model), options),
    run: (request) => runAgent(request, targetFor(request.model), options),
  };
}
