export * from './compare';
export * from './inputs';
export * from './summary';
