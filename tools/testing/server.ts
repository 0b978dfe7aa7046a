import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { provideProgram } from '../services/programs.mjs';
import { eventually } from './eventually';
import { SHORT_LIVED } from './short-lived';
import { deliveryFor, type Happening } from './webhooks';

// Nothing here needs Jest, so a benchmark can use it too.

export const API_TOKEN = 'api-token-of-the-tests';
export const WEBHOOK_SECRET = 'webhook-secret-of-the-tests';

const tokenVariable = (id: string) => `TOKEN_OF_${id.toUpperCase()}`;

/** For a server that starts a private Redis. */
export const pathWithRedis = async () => process.env.PATH + delimiter + dirname(await provideProgram('redis-server'));

export { eventually };

/**
 * A config, with short waits, from which any number of processes can be started. Each of `forges` has `id`, `type`,
 * `webUrl`, `apiUrl` and `token`, and any other keys of a forge entry. With `appId`, the token is a private key.
 */
export function deployment({ forges, env = {}, settings = {}, executable = process.env.PRAGENT_TEST_EXECUTABLE }) {
  const dir = mkdtempSync(join(tmpdir(), 'pragent-server-'));
  const config = join(dir, 'server.yml');
  const entries = forges.map(({ id, type, webUrl, apiUrl, repos = ['**'], publish, mode, appId }) => {
    const login = appId ? { app: { id: appId, private_key_env: tokenVariable(id) } } : { token_env: tokenVariable(id) };
    const secrets = { ...login, webhook_secret_env: 'HOOK_SECRET' };
    return { id, type, url: webUrl, api_url: apiUrl, repos, publish, mode, ...secrets };
  });
  const waits = { debounce: 'off', backoff: '20ms', sweep_every: 'off' };
  writeFileSync(config, JSON.stringify({ data_dir: 'data', ...waits, ...settings, forges: entries }, null, 2));
  const variables = {
    PATH: process.env.PATH,
    HOME: dir,
    TMPDIR: dir,
    PRAGENT_RETRY_DELAY: '1ms',
    PRAGENT_SERVER_TOKEN: API_TOKEN,
    HOOK_SECRET: WEBHOOK_SECRET,
    ...Object.fromEntries(forges.map(({ id, token }) => [tokenVariable(id), token])),
    ...env,
  };
  const stops = [];

  return {
    dir,
    /** Resolves once the process listens. */
    async start(role = 'all') {
      const args = [
        ...SHORT_LIVED,
        executable ?? resolve('dist/pragent.js'),
        'serve',
        '--config',
        config,
        '--role',
        role,
        '--port',
        '0',
      ];
      const child = spawn(process.execPath, args, { cwd: dir, env: variables, stdio: ['ignore', 'ignore', 'pipe'] });
      const exited = once(child, 'close').then(([code]) => code);
      const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), exited);
      stops.push(stop);

      const lines: string[] = [];
      const url = await new Promise<string>((listening, failed) => {
        createInterface(child.stderr).on('line', (line) => {
          lines.push(line);
          if (line.includes('"msg":"Listening"')) listening(JSON.parse(line).url);
        });
        exited.then((code) => failed(new Error(`The server exited with ${code}: ${lines.join('\n')}`)));
      });
      return { url, pid: child.pid, lines, stop, ...clientOf(url, forges) };
    },
    async close() {
      await Promise.all(stops.map((stop) => stop('SIGKILL')));
      rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

function clientOf(url: string, forges) {
  async function send(path: string, init?: RequestInit) {
    const response = await fetch(url + path, init);
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }
  const api = (method: string, path: string, body?: unknown) =>
    send(path, { method, headers: { authorization: `Bearer ${API_TOKEN}` }, body: JSON.stringify(body) });
  const review = async (id: string) => (await api('GET', `/v1/reviews/${id}`)).body;

  return {
    send,
    api,
    review,
    deliver(forgeId: string, happening: Happening, secret = WEBHOOK_SECRET) {
      const { type } = forges.find(({ id }) => id === forgeId);
      return send(`/webhooks/${forgeId}`, { method: 'POST', ...deliveryFor(type, secret, happening) });
    },
    /** The review, once it has ended. */
    ended: (id: string) =>
      eventually(async () => {
        const found = await review(id);
        return found.finished_at && found;
      }),
  };
}
