import { createRequire } from 'node:module';
import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, ReviewError, type Plugin } from '@pragent/domain';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import type { OrgPolicy } from './operator';
import { pathInCheckout } from './target-files';

export type Plugins = Required<Plugin>;

/** Loads what the org policy names, from its folder. With `checkoutRoot`, nothing may come from that checkout. */
export async function loadPlugins(org: OrgPolicy | undefined, checkoutRoot?: string): Promise<Plugins> {
  const plugins: Plugin[] = [];
  for (const name of org?.plugins ?? []) plugins.push(await loadPlugin(name, org?.folder ?? '', checkoutRoot));
  return {
    forges: plugins.flatMap(({ forges = [] }) => forges),
    sinks: plugins.flatMap(({ sinks = [] }) => sinks),
    enrichers: plugins.flatMap(({ enrichers = [] }) => enrichers),
  };
}

async function loadPlugin(name: string, folder: string, checkoutRoot: string | undefined): Promise<Plugin> {
  const refusal = (problem: string) => new ReviewError('usage', `the plugin ${JSON.stringify(name)} ${problem}`);
  const path = locate(name, folder);
  if (path === undefined)
    throw refusal('was not found; install it beside the org policy, or give a path from there, starting with ./');
  if ((await pathInCheckout(path, checkoutRoot)) !== undefined) {
    throw refusal('is inside the checkout, where the change could rewrite it; install it elsewhere');
  }
  const module = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw refusal(`did not load: ${messageOf(error)}`);
  })) as { default?: unknown };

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

/** Beside the org policy, or for a package also beside pragent itself, as after a global install. */
function locate(name: string, folder: string): string | undefined {
  const isPath = name.startsWith('.') || isAbsolute(name);
  for (const from of [join(folder, 'policy'), ...(isPath ? [] : [import.meta.url])]) {
    try {
      return createRequire(from).resolve(name);
    } catch {
      continue;
    }
  }
  return undefined;
}
