import type { ForgeHost, HostConnection } from './hosting';

/** Loads only the adapter that is needed, and sends no request. Unusable credentials are a `ForgeError`. */
export async function connectHost(connection: HostConnection): Promise<ForgeHost> {
  switch (connection.type) {
    case 'gitea':
      return (await import('./gitea/host')).giteaHost(connection);
    case 'github':
      return (await import('./github/host')).githubHost(connection);
    case 'gitlab':
      return (await import('./gitlab/host')).gitlabHost(connection);
  }
}
