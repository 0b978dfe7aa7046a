import { connectHost, type ReviewSite } from '@pragent/adapters/server';
import type { ForgeEntry } from './config/read-config';

export type Site = ReviewSite & Pick<ForgeEntry, 'id' | 'allows'>;

/** The forges of the config, by id. */
export type Sites = ReadonlyMap<string, Site>;

export async function connectSites(forges: readonly ForgeEntry[], retryDelayMs: number): Promise<Sites> {
  const sites = new Map<string, Site>();
  for (const { connection, ...entry } of forges) {
    const { type, webUrl, apiUrl } = connection;
    const host = await connectHost({ ...connection, retryDelayMs });
    sites.set(entry.id, { ...entry, address: { type, webUrl, apiUrl }, host });
  }
  return sites;
}
