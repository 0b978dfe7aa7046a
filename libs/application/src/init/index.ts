import { loadPlugins } from '../policy/plugins';
import { readOrgPolicy } from '../policy/policy';
import type { Runtime } from '../runtime/runtime';
import type { InitOutcome, InitRequest } from './initialize';

export type { InitOutcome };

/** With the operator's enrichers. The scan loads on demand, since no review needs it. */
export async function runInit(request: Omit<InitRequest, 'org' | 'enrichers'>, runtime: Runtime): Promise<InitOutcome> {
  const org = await readOrgPolicy(runtime);
  const [{ initialize }, { enrichers }] = await Promise.all([import('./initialize'), loadPlugins(org, runtime.ports)]);
  return initialize({ ...request, org, enrichers }, runtime);
}
