export { followFindings } from './follow-findings';
export { outcomesOf, type Collection } from './outcomes';
export { readResponses, type ThreadResponse } from './responses';
