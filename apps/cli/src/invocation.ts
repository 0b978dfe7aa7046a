import { knownSecrets } from '@pragent/adapters';
import { createRedactor, visible, type Environment, type Redactor } from '@pragent/domain';
import { createLog, type Log } from './terminal/log';

/** What the process gives a command. */
export interface Host {
  readonly env: Environment;
  readonly stdout: NodeJS.WriteStream;
  readonly stderr: NodeJS.WriteStream;
  readonly signal: AbortSignal;
}

export interface Invocation extends Host {
  readonly redactor: Redactor;
  /** stderr, redacted. */
  readonly log: Log;
  /** Writes the command's output, which must already be redacted. Rejects with `OutputError`. */
  readonly print: (output: string) => Promise<void>;
}

export class OutputError extends Error {}

export function createInvocation(host: Host): Invocation {
  const redactor = createRedactor(knownSecrets(host.env));
  return {
    ...host,
    redactor,
    log: createLog(host.stderr, host.env, (text) => visible(redactor.text(text))),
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
