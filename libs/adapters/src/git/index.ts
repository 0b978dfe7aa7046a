export { openCheckout, type ChangeRequest, type Checkout } from './checkout';
export { openPreparedCheckout, type PreparedCheckout } from './prepared-checkout';
export { openPullRequest, type OpenPullRequest, type PullRequestSource } from './pull-request';
export type { OpenRepository } from './read-snapshots';
export { workTree } from './work-tree';
export { openRepositoryCache, type Lease, type LeaseRequest, type RepositoryCache } from './repository-cache';
