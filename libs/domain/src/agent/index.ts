export { errorResult } from './error-result';
export { historyFromHandover, type Handover } from './handover';
export { readCarried, readPrevious, readRejections } from './handover-files';
export { isInstructionFile } from './instruction-files';
