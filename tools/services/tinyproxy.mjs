import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, startGuarded } from './processes.mjs';
import { provideProgram } from './programs.mjs';

/** The proxy's connections come from this loopback address, so that a server can refuse all others, as a firewall does. */
export const PROXY_SOURCE = '127.0.0.2';

/** A forward proxy that wants a login, and leads only to 127.0.0.1, as `{ url, stop }`. */
export async function startTinyproxy() {
  const [program, port] = await Promise.all([provideProgram('tinyproxy'), freePort()]);
  const cwd = mkdtempSync(join(tmpdir(), 'pragent-tinyproxy-'));
  const settings = [
    `Port ${port}`,
    'Listen 127.0.0.1',
    `Bind ${PROXY_SOURCE}`,
    'BasicAuth reviewer proxy-password',
    'MaxClients 100',
    'Timeout 60',
    `Filter "${cwd}/hosts"`,
    'FilterDefaultDeny Yes',
  ];
  writeFileSync(join(cwd, 'hosts'), '^127\\.0\\.0\\.1$\n');
  writeFileSync(join(cwd, 'config'), `${settings.join('\n')}\n`);

  const server = startGuarded(program, ['-d', '-c', 'config'], { cwd, env: {} });
  while (!server.log().includes('Accepting connections')) {
    if (server.hasExited()) throw new Error(`tinyproxy did not start:\n${server.log()}`);
    await sleep(10);
  }
  return { url: `http://reviewer:proxy-password@127.0.0.1:${port}`, stop: server.stop };
}
