export { openCheckout } from './checkout';
export { openPreparedCheckout } from './prepared-checkout';
export { openPullRequest } from './pull-request';
export { workTree } from './work-tree';
export { openRepositoryCache } from './repository-cache';
