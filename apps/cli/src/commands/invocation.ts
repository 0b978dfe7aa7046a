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
import type { Command } from 'commander';
import { createLog, type TerminalLog } from '../terminal/log';
import type { Executable } from './executables';

export const EXIT = {
  done: 0,
  failOn: 1,
  usage: 2,
  noReview: 3,
  notDelivered: 4,
  SIGINT: 130,
  SIGTERM: 143,
} as const;

/** The code for a command that a signal stopped. The signal's name is the reason for the abort. */
export const interruptedExit = ({ aborted, reason }: AbortSignal): number | undefined =>
  aborted ? EXIT[reason === 'SIGTERM' ? 'SIGTERM' : 'SIGINT'] : undefined;

/** What the process gives a command. */
export interface CliProcess {
  readonly version: string;
  readonly executable: Executable;
  readonly env: Environment;
  readonly stdout: NodeJS.WriteStream;
  readonly stderr: NodeJS.WriteStream;
  readonly signal: AbortSignal;
}

export interface Invocation extends CliProcess {
  readonly ports: Ports;
  readonly redactor: Redactor;
  /** stderr, redacted. */
  readonly log: TerminalLog;
  /** Writes the command's output, which must already be redacted. Rejects with `OutputError`. */
  readonly print: (output: string) => Promise<void>;
}

export class OutputError extends Error {}

export function createInvocation(host: CliProcess): Invocation {
  const redactor = createRedactor(knownSecrets(host.env));
  return {
    ...host,
    ports: createPorts(host.env),
    redactor,
    log: createLog(host.executable.name, host.stderr, host.env, (text) => visible(redactor.text(text))),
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
  const { ports, env, version, executable, redactor, signal, log } = invocation;
  const debugPath = readVariable(env, 'DEBUG_OUTPUT')?.value;
  const observers = [showEvent, ...(debugPath === undefined ? [] : [debugFiles(debugPath, redactor, log.info)])];
  const observe: ReviewObserver = (event) => observers.forEach((observer) => observer(event));
  const keepsHistory = executable.keepsHistory || namedRunsFolder(flags.runsDir, env) !== undefined;
  const history = keepsHistory ? historyIn(runsFolder(flags.runsDir, env), env) : undefined;
  const operator = readOperator(flags, env, ports, executable.layers);
  return { ports, operator, env, version, redactor, signal, observe, history };
}

/** Adds a command to the program. Its action passes `exit` any code but 0, or throws. */
export type Register = (program: Command, invocation: Invocation, exit: (code: number) => void) => void;
