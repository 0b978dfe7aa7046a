export { afterAbort } from './after-abort';
export { postResult, type Patience, type Receiver } from './post-result';
export { writeResultFile } from './result-file';
