import { openMemory, type Venue } from '@pragent/application';
import { entitlement, readVariable, type ServerStorage } from '@pragent/domain';
import type { Runtime } from './runtime';

/** Adds to a pull request whom it trusts, and what is remembered of it. */
export async function venueOf(
  place: Pick<Venue, 'forge' | 'pullRequest' | 'policy'>,
  storage: ServerStorage | undefined,
  runtime: Runtime,
): Promise<Venue> {
  const { forge, pullRequest, policy } = place;
  return {
    ...place,
    stateKey: readVariable(runtime.env, 'STATE_KEY')?.value ?? runtime.operator.connection?.apiKey,
    isEntitled: entitlement(policy.waivers, pullRequest, forge),
    memory: storage && (await openMemory(storage, place, runtime)),
  };
}
