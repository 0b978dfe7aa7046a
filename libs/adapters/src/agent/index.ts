export { afterAbort } from './after-abort';
export { outsideOf } from './outside-checkout';
export { postResult, type Patience, type Receiver } from './post-result';
export { openPreparedSubject, readPreparedRules, type PreparedRequest } from './prepared-subject';
export { writeResultFile } from './result-file';
