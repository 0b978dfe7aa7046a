import { readOrgPolicy } from '../wiring/operator';
import { loadPlugins } from '../wiring/plugins';
import type { Runtime } from '../wiring/runtime';
import type { InitOutcome, InitRequest } from './initialize';

export { commitsSinceProfile } from './commits-since';
export type { InitOutcome };

/** With the operator's enrichers. The scan loads on demand, since no review needs it. */
export async function runInit(request: Omit<InitRequest, 'org' | 'enrichers'>, runtime: Runtime): Promise<InitOutcome> {
  const org = await readOrgPolicy(runtime.operator);
  const [{ initialize }, { enrichers }] = await Promise.all([import('./initialize'), loadPlugins(org)]);
  return initialize({ ...request, org, enrichers }, runtime);
}
