import type { Clock, Model, Policy, SecretScanner } from '@pragent/domain';
import { Container, type ServiceIdentifier } from 'inversify';
import { systemClock } from '../system-clock';
import type { RunSettings } from './settings';

const SETTINGS: ServiceIdentifier<RunSettings> = Symbol('settings');
const POLICY: ServiceIdentifier<Policy> = Symbol('policy');
export const CLOCK: ServiceIdentifier<Clock> = Symbol('clock');
export const SCANNER: ServiceIdentifier<SecretScanner> = Symbol('secret scanner');
export const MODEL: ServiceIdentifier<Model | undefined> = Symbol('model');

/** The adapters of one review. Nothing is shared with another, and the heavy ones load when first asked for. */
export function createContainer(settings: RunSettings, policy: Policy): Container {
  const container = new Container({ defaultScope: 'Singleton' });
  container.bind(SETTINGS).toConstantValue(settings);
  container.bind(POLICY).toConstantValue(policy);
  container.bind(CLOCK).toConstantValue(systemClock);
  container.bind(SCANNER).toConstantValue({
    scan: async (path, text) => (await import('../rules/secretlint-scanner')).secretlintScanner.scan(path, text),
  });
  container.bind(MODEL).toResolvedValue(connectModel, [SETTINGS, POLICY]);
  return container;
}

async function connectModel(settings: RunSettings, policy: Policy): Promise<Model | undefined> {
  const { connection, contextLimit, retryDelayMs, stallMs } = settings;
  if (!connection) return undefined;
  const { createPiHarness } = await import('../harness/pi');
  const options = { contextLimit, retryDelayMs, stallMs, cacheTtl: policy.cache_ttl, prices: policy.prices };
  const harness = createPiHarness(connection, options);
  return { name: connection.model, harness, ...harness.describe(connection.model) };
}
