export * from './pull-request/brief';
export * from './pull-request/conversation';
export * from './pull-request/outcomes';
export * from './pull-request/publish';
export * from './storage/budgets';
export * from './storage/memory';
export * from './storage/review-on-server';
