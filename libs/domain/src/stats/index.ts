export { StatsLedger } from './ledger';
export { lineReader, type CountedOutcome, type Reading } from './read-record';
export * from './report';
export { readSince } from './since';
export { isFirstCollected, stanceOf, type Stance } from './stance';
export { STATS_WORDS } from './wording';
