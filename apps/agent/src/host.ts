import type { OperatorFlags, Ports, Runtime } from '@pragent/application';
import type { Environment, Redactor } from '@pragent/domain';

/** What the executable gives the agent. */
export interface AgentHost {
  /** The name that the program is called by. */
  readonly name: string;
  readonly version: string;
  readonly env: Environment;
  readonly ports: Ports;
  readonly stdout: NodeJS.WritableStream;
  /** stderr, redacted. Each message is one line. */
  readonly log: Readonly<Record<'info' | 'warn' | 'error', (message: string) => void>>;
  readonly redactor: Redactor;
  /** Aborts on SIGTERM or SIGINT, with that name as its reason. */
  readonly signal: AbortSignal;
  /** Brings the defaults of that name, and logs progress. Throws a usage error for a wrong flag or variable. */
  readonly runtimeFor: (flags: OperatorFlags) => Runtime;
}
