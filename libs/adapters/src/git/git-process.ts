import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { oneLine, ReviewError, shorten, visible, type Environment } from '@pragent/domain';

export interface RunOptions {
  readonly input?: string | Buffer;
  readonly env?: Environment;
  readonly signal?: AbortSignal;
  /** For commands that report a skipped file on stderr and still exit with 0. */
  readonly failOnStderr?: boolean;
}

interface GitExit {
  /** `null` when git was killed, or never started. */
  readonly status: number | null;
  readonly stderr: string;
  readonly failure: () => ReviewError;
}

export interface GitProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Never rejects. */
  readonly exit: Promise<GitExit>;
  readonly stop: () => void;
}

/** Runs git in one folder, with one environment. */
export interface Git {
  start(args: readonly string[], options?: { readonly env?: Environment; readonly detached?: boolean }): GitProcess;
  /** Yields stdout, then throws if git failed. Leaving the loop early ends git. */
  stream(args: readonly string[], options?: RunOptions): AsyncGenerator<Buffer>;
  output(args: readonly string[], options?: RunOptions): Promise<Buffer>;
  /** stdout without its final newline. */
  text(args: readonly string[], options?: RunOptions): Promise<string>;
  /** Ends whatever is running, and starts nothing more. */
  close(): Promise<void>;
}

const STDERR_LENGTH = 16_000;

export class GitError extends ReviewError {
  /** What git said, on one line. */
  readonly reason: string;

  constructor(
    command: string,
    readonly status: number | null,
    readonly stderr: string,
  ) {
    const complaint = /^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? stderr;
    const ending = status === null ? 'it was interrupted' : `exit status ${status}`;
    const reason = shorten(visible(oneLine(complaint)), 300) || ending;
    super(
      'diff_failed',
      `git ${command} failed (${reason}); check the repository with \`git fsck\`, or clone it again`,
    );
    this.reason = reason;
  }
}

/** A `catch` handler that gives git's failures another meaning, and lets aborts and other errors through. */
export const onGitError =
  <T>(handle: (error: GitError) => T) =>
  (error: unknown): T => {
    if (error instanceof GitError) return handle(error);
    throw error;
  };

const cannotStart = (error: NodeJS.ErrnoException): ReviewError =>
  error.code === 'ENOENT'
    ? new ReviewError('checkout_missing', 'git was not found on PATH; install git', { cause: error })
    : new ReviewError('checkout_missing', `git cannot be started (${error.message}); check that \`git version\` runs`, {
        cause: error,
      });

function watch(child: ChildProcessWithoutNullStreams, command: string): GitProcess {
  let stderr = '';
  let startError: Error | undefined;
  child.on('error', (error) => (startError = error));
  // EPIPE only says that git has ended, and the exit status says why.
  child.stdin.on('error', () => undefined);
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (stderr.length < STDERR_LENGTH) stderr += text;
  });

  const exit = new Promise<GitExit>((resolve) => {
    child.on('close', (status) => {
      const failure = () => (startError ? cannotStart(startError) : new GitError(command, status, stderr));
      resolve({ status: startError ? null : status, stderr, failure });
    });
  });

  function stop(): void {
    child.ref();
    if (child.pid !== undefined) child.kill();
    // Git's own children, such as ssh, could hold the pipes open.
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  }

  return { child, exit, stop };
}

export function gitIn(cwd: string, baseEnv: Environment): Git {
  const running = new Set<GitProcess>();
  const closing = new AbortController();

  const start: Git['start'] = (args, { env, detached } = {}) => {
    closing.signal.throwIfAborted();
    const command = args.find((arg, index) => arg !== '-c' && args[index - 1] !== '-c') ?? '';
    const git = watch(spawn('git', args, { cwd, env: { ...baseEnv, ...env }, detached, windowsHide: true }), command);
    running.add(git);
    void git.exit.then(() => running.delete(git));
    return git;
  };

  async function* stream(args: readonly string[], options: RunOptions = {}): AsyncGenerator<Buffer> {
    const { input, env, signal, failOnStderr } = options;
    signal?.throwIfAborted();
    const { child, exit, stop } = start(args, { env });
    signal?.addEventListener('abort', stop);
    try {
      child.stdin.end(input);
      yield* child.stdout as AsyncIterable<Buffer>;
      const { status, stderr, failure } = await exit;
      if (status !== 0 || (failOnStderr && stderr)) throw failure();
    } catch (error) {
      signal?.throwIfAborted();
      closing.signal.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', stop);
      stop();
      await exit;
    }
  }

  async function output(args: readonly string[], options?: RunOptions): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for await (const chunk of stream(args, options)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  return {
    start,
    stream,
    output,
    text: async (args, options) => (await output(args, options)).toString().replace(/\n$/, ''),
    async close() {
      closing.abort(new ReviewError('internal', 'the repository was read after it was closed'));
      for (const git of running) git.stop();
      await Promise.all([...running].map((git) => git.exit));
    },
  };
}

/** Settings as arguments for git. */
export const withSettings = (settings: Readonly<Record<string, string>>): string[] =>
  Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
