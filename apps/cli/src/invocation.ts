import { createPorts, debugFiles, historyIn, knownSecrets, namedRunsFolder, runsFolder } from '@pragent/adapters';
import { readOperator, type OperatorFlags, type Ports, type Runtime } from '@pragent/application';
import {
  createRedactor,
  readVariable,
  visible,
  type Environment,
  type Redactor,
  type ReviewObserver,
} from '@pragent/domain';
import type { Persona } from './persona';
import { createLog, type TerminalLog } from './terminal/log';
import { version } from './version';

/** What the process gives a command. */
export interface Host {
  readonly persona: Persona;
  readonly env: Environment;
  readonly stdout: NodeJS.WriteStream;
  readonly stderr: NodeJS.WriteStream;
  readonly signal: AbortSignal;
}

export interface Invocation extends Host {
  readonly ports: Ports;
  readonly redactor: Redactor;
  /** stderr, redacted. */
  readonly log: TerminalLog;
  /** Writes the command's output, which must already be redacted. Rejects with `OutputError`. */
  readonly print: (output: string) => Promise<void>;
}

export class OutputError extends Error {}

export function createInvocation(host: Host): Invocation {
  const redactor = createRedactor(knownSecrets(host.env));
  return {
    ...host,
    ports: createPorts(host.env),
    redactor,
    log: createLog(host.persona.name, host.stderr, host.env, (text) => visible(redactor.text(text))),
    print: (output) =>
      new Promise((resolve, reject) => {
        host.stdout.write(output.endsWith('\n') ? output : `${output}\n`, (error?: NodeJS.ErrnoException | null) => {
          // A reader such as `head` may leave when it has seen enough.
          if (error && error.code !== 'EPIPE') reject(new OutputError(`cannot write the output: ${error.message}`));
          else resolve();
        });
      }),
  };
}

/** Reads the operator's flags and variables, so a wrong one throws here. */
export function runtimeOf(flags: OperatorFlags, invocation: Invocation, showEvent: ReviewObserver): Runtime {
  const { ports, env, persona, redactor, signal, log } = invocation;
  const debugPath = readVariable(env, 'DEBUG_OUTPUT')?.value;
  const observers = [showEvent, ...(debugPath === undefined ? [] : [debugFiles(debugPath, redactor, log.info)])];
  const observe: ReviewObserver = (event) => observers.forEach((observer) => observer(event));
  const keepsHistory = persona.keepsHistory || namedRunsFolder(flags.runsDir, env) !== undefined;
  const history = keepsHistory ? historyIn(runsFolder(flags.runsDir, env), env) : undefined;
  const operator = readOperator(flags, env, ports, persona.layers);
  return { ports, operator, env, version, redactor, signal, observe, history };
}
