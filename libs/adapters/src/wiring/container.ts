import type { Clock, Model, Policy, SecretScanner } from '@pragent/domain';
import { Container, type ServiceIdentifier } from 'inversify';
import { systemClock } from '../system-clock';
import type { Operator } from './operator';

type Models = ((name: string) => Model) | undefined;

const OPERATOR: ServiceIdentifier<Operator> = Symbol('operator');
const POLICY: ServiceIdentifier<Policy> = Symbol('policy');
export const CLOCK: ServiceIdentifier<Clock> = Symbol('clock');
export const SCANNER: ServiceIdentifier<SecretScanner> = Symbol('secret scanner');
export const MODELS: ServiceIdentifier<Models> = Symbol('models');

/** The adapters of one review. Nothing is shared with another, and the heavy ones load when first asked for. */
export function createContainer(operator: Operator, policy: Policy): Container {
  const container = new Container({ defaultScope: 'Singleton' });
  container.bind(OPERATOR).toConstantValue(operator);
  container.bind(POLICY).toConstantValue(policy);
  container.bind(CLOCK).toConstantValue(systemClock);
  container.bind(SCANNER).toConstantValue({
    scan: async (path, text) => (await import('../rules/secretlint-scanner')).secretlintScanner.scan(path, text),
  });
  container.bind(MODELS).toResolvedValue(connectModels, [OPERATOR, POLICY]);
  return container;
}

async function connectModels(operator: Operator, policy: Policy): Promise<Models> {
  const { connection, opencode, contextLimit, retryDelayMs, stallMs, batch } = operator;
  if (opencode) {
    const { createOpencodeHarness } = await import('../harness/opencode');
    const harness = createOpencodeHarness({ ...opencode, contextLimit, retryDelayMs });
    // A skill's choice of model would be a choice among the user's providers, which no repository may make.
    return () => ({ name: opencode.modelName, harness, ...harness.describe(opencode.modelName) });
  }
  if (!connection) return undefined;
  const { createPiHarness } = await import('../harness/pi');
  const options = { contextLimit, retryDelayMs, stallMs, batch, cacheTtl: policy.cache_ttl, prices: policy.prices };
  const harness = createPiHarness(connection, options);
  return (name) => ({ name, harness, ...harness.describe(name) });
}
