import type { Harness } from '@pragent/domain';
import type { ModelConnection } from '../model-connection';
import { describeModel } from './model-facts';
import type { PiOptions } from './options';
import { runAgent } from './run-agent';
import { targetsOf } from './target';

export type { PiOptions };

/** Throws a usage error for a provider that it cannot reach. Needs `watchedFetch` to be the global `fetch`. */
export function createPiHarness(connection: ModelConnection, options: PiOptions): Harness {
  const targetFor = targetsOf(connection, options);
  return {
    describe: (model) => describeModel(targetFor(model), options),
    run: (request) => runAgent(request, targetFor(request.model), options),
  };
}
