export type { AgentHost } from './host';
export { runAgent } from './run-agent';
