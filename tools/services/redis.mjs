import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, startGuarded } from './processes.mjs';
import { provideProgram } from './programs.mjs';

const READY_WITHIN_MS = 30_000;

/**
 * A private Redis on loopback, as `{ url, port, dir, stop }`. With `dir` it keeps its data there, so that one started
 * later with the same `dir` and `port` carries on where this one stopped.
 */
export async function startRedis({ dir, port } = {}) {
  const program = await provideProgram('redis-server');
  if (dir) mkdirSync(dir, { recursive: true });
  // Another process can take the port between our choosing it and Redis's binding it.
  for (let attempt = 1; ; attempt++) {
    try {
      return await startOn(port ?? (await freePort()), dir, program);
    } catch (error) {
      if (attempt === 3 || !error.message.includes('Address already in use')) throw error;
    }
  }
}

async function startOn(port, dir, program) {
  // Without a background fsync to wait for, each write reaches the file before its reply, and so outlives a kill.
  const persistence = dir ? ['--dir', resolve(dir), '--appendonly', 'yes', '--appendfsync', 'no'] : [];
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', ...persistence];
  const server = startGuarded(program, args, { cwd: mkdtempSync(join(tmpdir(), 'pragent-redis-')), env: {} });

  const deadline = Date.now() + READY_WITHIN_MS;
  while (!server.log().includes('Ready to accept connections')) {
    if (server.hasExited() || Date.now() > deadline) {
      await server.stop();
      throw new Error(`Redis did not start:\n${server.log()}`);
    }
    await sleep(10);
  }
  return { url: `redis://127.0.0.1:${port}`, port, dir, stop: server.stop };
}
