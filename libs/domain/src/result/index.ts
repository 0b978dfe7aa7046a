export { toSarif } from './sarif';
export { resultSchema, type CompletedResult, type ErrorResult, type ReviewResult } from './schema';
export { toResult } from './to-result';
