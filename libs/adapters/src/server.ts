// What only the server needs, so that the CLI's start-up loads none of it.
export {
  apiUrlOf,
  APP_NAMES,
  connectHost,
  descriptorOf,
  FORGE_TYPES,
  FORGES_WITH_APPS,
  isRepoName,
  webAddress,
  type HostConnection,
  type WebhookEvent,
} from './forge';
export { historyIn, namedRunsFolder } from './run-history/place';
export { currentSpend } from './storage/redis/spend';
export { knownSecrets, readOperator, type Operator } from './wiring/operator';
export type { Demand, Outcome, ReviewRunner, ReviewSite, Standing } from './wiring/review-order';
export { createReviewRunner } from './wiring/review-runner';
