export { encodePath, encodeSegment, gitRemote, pullRequestKey } from './addresses';
export { forgeHttp, type ForgeHttp } from './client';
export { answered, unlessAnswered } from './faults';
export { remember } from './remember';
