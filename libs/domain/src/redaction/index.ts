export { REDACTED } from './mark';
export { createRedactor, type Redactor } from './redactor';
