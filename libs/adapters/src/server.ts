// What only the server needs, so that the CLI's start-up loads none of it.
export { connectHost } from './forge/connect-host';
export { FORGE_TYPES } from './forge/connection';
export type { HostConnection, WebhookEvent } from './forge/hosting';
export { apiUrlOf, webAddress } from './forge/locate/hosts';
export { isRepoName } from './forge/locate/read-url';
export { historyIn, namedRunsFolder } from './run-history/place';
export { currentSpend } from './storage/redis/spend';
export { knownSecrets, readOperator, type Operator } from './wiring/operator';
export type { Demand, Outcome, ReviewRunner, ReviewSite, Standing } from './wiring/review-order';
export { createReviewRunner } from './wiring/review-runner';
