export { detectCi } from './ci-systems';
export { locatePullRequest, locateRepository } from './locate';
export { forgeToken, tokenVariable, whyNoToken } from './token';
