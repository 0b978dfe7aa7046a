export { connectForge } from './connect';
export { connectHost } from './connect-host';
export {
  FORGE_TYPES,
  type ForgeConnection,
  type ForgeType,
  type PullRequestAddress,
  type RepositoryAddress,
} from './connection';
export type { ForgeHost, HostConnection, OpenPullRequestSummary, WebhookEvent } from './hosting';
export { detectCi, forgeToken, locatePullRequest, locateRepository, whyNoToken } from './locate';
export { apiUrlOf, webAddress } from './locate/hosts';
export { isRepoName } from './locate/read-url';
export { forgeSecrets } from './locate/token';
