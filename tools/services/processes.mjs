import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * Starts a server that cannot outlive this process, however that ends: a guard waits for its input to close, then
 * kills the server's process group and removes `options.cwd`.
 */
export function startGuarded(program, args, options) {
  const server = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const script = 'read _; kill -s KILL -- "-$1"; rm -rf "$2"';
  const guard = spawn('sh', ['-c', script, 'guard', String(server.pid), options.cwd], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = Promise.all([once(server, 'exit'), once(guard, 'exit')]);
  server.once('exit', () => guard.stdin.destroy());

  let log = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log = (log + text).slice(-4000)));

  return {
    log: () => log,
    hasExited: () => server.exitCode !== null || server.signalCode !== null,
    async stop() {
      guard.stdin.destroy();
      await ended;
    },
  };
}
