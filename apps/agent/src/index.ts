export type { AgentFlags, CommandLine } from './request';
export { runAgent } from './run-agent';
