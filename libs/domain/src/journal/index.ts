export * from './bundle';
export * from './journal';
export * from './to-bundle';
