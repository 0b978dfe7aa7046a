export * from './describe';
export * from './own-code';
export * from './profile';
export * from './risk';
export * from './section';
export * from './staleness';
