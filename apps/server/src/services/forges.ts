import { connectForge, connectHost, type ForgeHost } from '@pragent/adapters/server';
import type { ServedPullRequest } from '@pragent/application';
import type { ForgeEntry } from '../config/read-config';

/** A forge of the server's config. */
export interface ServedForge extends Pick<ForgeEntry, 'id' | 'allows'> {
  readonly host: ForgeHost;
  pullRequest(repo: string, number: number): ServedPullRequest;
}

/** By id. */
export async function connectForges(
  entries: readonly ForgeEntry[],
  retryDelayMs: number,
): Promise<Map<string, ServedForge>> {
  const forges = new Map<string, ServedForge>();
  for (const { connection, id, allows, publishes } of entries) {
    const { type, webUrl, apiUrl } = connection;
    const host = await connectHost({ ...connection, retryDelayMs });
    const pullRequest: ServedForge['pullRequest'] = (repo, number) => ({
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
    forges.set(id, { id, allows, host, pullRequest });
  }
  return forges;
}
