export { encodePath, encodeSegment, gitRemote, pullRequestKey } from './addresses';
export { forgeHttp, remember, type ForgeHttp } from './client';
export { answered, unlessAnswered } from './faults';
