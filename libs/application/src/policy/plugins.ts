import { messageOf, usageError, type Plugin } from '@pragent/domain';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { Ports } from '../runtime/ports';
import type { Runtime } from '../runtime/runtime';
import { readOrgPolicy, type OrgPolicy } from './policy';

export type Plugins = Required<Plugin>;

/** Loads what the org policy names, from its folder. With `checkoutRoot`, nothing may come from that checkout. */
export async function loadPlugins(org: OrgPolicy | undefined, ports: Ports, checkoutRoot?: string): Promise<Plugins> {
  const plugins: Plugin[] = [];
  for (const name of org?.plugins ?? []) plugins.push(await loadPlugin(name, org?.folder ?? '', ports, checkoutRoot));
  return {
    forges: plugins.flatMap(({ forges = [] }) => forges),
    sinks: plugins.flatMap(({ sinks = [] }) => sinks),
    enrichers: plugins.flatMap(({ enrichers = [] }) => enrichers),
  };
}

async function loadPlugin(
  name: string,
  folder: string,
  { packages, disk }: Ports,
  checkoutRoot?: string,
): Promise<Plugin> {
  const refusal = (problem: string) => usageError(`the plugin ${JSON.stringify(name)} ${problem}`);
  const path = packages.locate(name, folder);
  if (path === undefined)
    throw refusal('was not found; install it beside the org policy, or give a path from there, starting with ./');
  if ((await disk.pathInCheckout(path, checkoutRoot)) !== undefined) {
    throw refusal('is inside the checkout, where the change could rewrite it; install it elsewhere');
  }
  const module = await packages.load(path).catch((error: unknown) => {
    throw refusal(`did not load: ${messageOf(error)}`);
  });

  const parts = (method: string) =>
    z.array(z.looseObject({ name: z.string(), [method]: z.instanceof(Function) })).optional();
  const shape = z.strictObject({ forges: parts('open'), sinks: parts('write'), enrichers: parts('enrich') });
  const [issue] = shape.safeParse(module.default).error?.issues ?? [];
  if (issue) {
    const place = toDotPath(['default', ...issue.path]);
    throw refusal(`must export { forges, sinks, enrichers } by default; at ${place}: ${issue.message}`);
  }
  return module.default as Plugin;
}

/** The plugins for a review of code that is not trusted. An org policy inside its checkout gets to name none. */
export async function loadPluginsOutside(checkoutPath: string, runtime: Runtime): Promise<Plugins> {
  const { operator, ports } = runtime;
  if (operator.orgPolicyPath === undefined) return loadPlugins(undefined, ports);
  const root = await ports.repositories.checkoutRoot(checkoutPath);
  const isInside = (await ports.disk.pathInCheckout(operator.orgPolicyPath, root)) !== undefined;
  return loadPlugins(isInside ? undefined : await readOrgPolicy(runtime), ports, root);
}
