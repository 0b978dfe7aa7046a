export { readAacrCases } from './aacr-cases';
export type { CommitRange, EvalCase, WrittenChange } from './case';
export { atMost, evaluate, type EvalProgress, type Evaluator } from './evaluate';
export { judgeCase } from './judge';
export type { CaseScore, EvalReport, EvalScore, ScoredPlace } from './report';
export { readWrittenCase } from './written-case';
