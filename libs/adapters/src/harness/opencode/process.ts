import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { ReviewError, type Environment } from '@pragent/domain';

const STDERR_KEPT = 64_000;

export function findOpencode(env: Environment): string {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const program = folders.map((folder) => resolve(folder, 'opencode')).find((path) => existsSync(path));
  if (program !== undefined) return program;
  const fix = 'install it (npm install -g opencode-ai) and sign in, or set a provider, such as with ANTHROPIC_API_KEY';
  throw new ReviewError('usage', `this review would use opencode's own config, but opencode is not on PATH; ${fix}`);
}

interface Launch {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Environment;
  /** Goes to stdin. As an attached file it would be cut at 50 KB. */
  readonly message: string;
  readonly signal: AbortSignal;
}

export interface OpencodeExit {
  /** The exit code, or the signal's name. */
  readonly status: number | string;
  readonly stderr: string;
}

/**
 * Runs opencode until it exits, `signal` aborts or `onLine` says to stop. A guard then kills its whole process group.
 * The guard acts when its input closes, and so also when this process is itself killed.
 */
export async function launch(
  { program, args, cwd, env, message, signal }: Launch,
  onLine: (line: string) => 'continue' | 'stop',
): Promise<OpencodeExit> {
  const child = spawn(program, args, { cwd, env, detached: true });
  await once(child, 'spawn');
  const guard = spawn('/bin/sh', ['-c', 'read -r line; kill -s KILL -- "-$1"', 'pragent-guard', String(child.pid)], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const killGroup = () => guard.stdin.destroy();
  child.once('exit', killGroup);

  let [unfinished, stderr, isStopped] = ['', '', false];
  function stop() {
    isStopped = true;
    killGroup();
    // A process that has left the group could hold these open.
    child.stdout.destroy();
    child.stderr.destroy();
  }
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-STDERR_KEPT)));
  // Not readline, which from Node 23 on also splits at U+2028, and JSON leaves that unescaped.
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (!isStopped && onLine(line) === 'stop') stop();
  });
  // When opencode fails before it has read the message, its exit says why.
  child.stdin.on('error', () => undefined).end(message);

  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  try {
    await Promise.all([once(child, 'close'), once(guard, 'exit')]);
    return { status: child.exitCode ?? child.signalCode ?? 0, stderr };
  } finally {
    signal.removeEventListener('abort', stop);
    child.kill('SIGKILL');
  }
}
