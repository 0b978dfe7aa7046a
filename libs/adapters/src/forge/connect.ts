import type { ForgeRepository } from '@pragent/domain';
import type { ForgeConnection } from './connection';

/** Loads only the adapter that is needed. */
export async function connectForge(connection: ForgeConnection): Promise<ForgeRepository> {
  switch (connection.type) {
    case 'gitea':
      return (await import('./gitea')).giteaRepository(connection);
    case 'github':
      return (await import('./github')).githubRepository(connection);
    case 'gitlab':
      return (await import('./gitlab')).gitlabRepository(connection);
  }
}
