export { StatsLedger } from './ledger';
export { lineReader } from './read-record';
export * from './report';
export { readSince } from './since';
export { stanceOf, type Stance } from './stance';
export { STATS_WORDS } from './wording';
