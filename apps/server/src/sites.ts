import { connectForge, connectHost, type ForgeHost } from '@pragent/adapters/server';
import type { ServedPullRequest } from '@pragent/application';
import type { ForgeEntry } from './config/read-config';

/** A forge of the server's config. */
export interface Site extends Pick<ForgeEntry, 'id' | 'allows'> {
  readonly host: ForgeHost;
  pullRequest(repo: string, number: number): ServedPullRequest;
}

/** The forges of the config, by id. */
export type Sites = ReadonlyMap<string, Site>;

export async function connectSites(forges: readonly ForgeEntry[], retryDelayMs: number): Promise<Sites> {
  const sites = new Map<string, Site>();
  for (const { connection, id, allows, publishes } of forges) {
    const { type, webUrl, apiUrl } = connection;
    const host = await connectHost({ ...connection, retryDelayMs });
    const pullRequest: Site['pullRequest'] = (repo, number) => ({
      repo,
      number,
      publishes,
      cacheKey: `${webUrl}/${repo.toLowerCase()}`,
      async connect(signal, hide) {
        const token = await host.tokenFor(repo, signal);
        hide?.(token);
        return (await connectForge({ type, webUrl, apiUrl, repo, token, retryDelayMs, signal })).pullRequest(number);
      },
    });
    sites.set(id, { id, allows, host, pullRequest });
  }
  return sites;
}
