export { openCheckout, type ChangeRequest, type Checkout } from './checkout';
export type { OpenRepository } from './read-snapshots';
export { workTree } from './work-tree';
