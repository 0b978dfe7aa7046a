// What only the server needs, so that the CLI's start-up loads none of it.
export {
  apiUrlOf,
  APP_NAMES,
  connectForge,
  connectHost,
  type ForgeHost,
  descriptorOf,
  FORGE_TYPES,
  FORGES_WITH_APPS,
  isRepoName,
  webAddress,
  type HostConnection,
  type WebhookEvent,
} from './forge';
export { historyIn, namedRunsFolder } from './run-history/files';
export { currentSpend } from './storage/redis/spend';
export { createPorts, knownSecrets } from './composition/container';
export { openRepositoryCache } from './git/repository-cache';
export { redisStorage } from './storage/redis';
