import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { afterEach } from '@jest/globals';

export const AUTHORIZATION = `Basic ${Buffer.from('bot:forge-token-1234').toString('base64')}`;

const servers = [];
afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

/** Serves on loopback until the test ends, and resolves to the origin. */
export async function listen(handler, tls) {
  const server = tls ? createTlsServer(tls, handler) : createServer(handler);
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

/**
 * `git http-backend` for the work tree in `dir`, behind a token.
 * With `refusesIds` it speaks the first protocol, which serves only the tips of refs.
 */
export async function serveGit(dir, { refusesIds = false, tls = undefined } = {}) {
  const traffic = { targets: [], bytes: 0 };
  const origin = await listen(async (request, response) => {
    traffic.targets.push(request.url);
    if (request.headers.authorization !== AUTHORIZATION) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const { pathname, search } = new URL(request.url, origin);
    const backend = spawn('git', ['http-backend'], {
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {
        PATH: process.env.PATH,
        GIT_CONFIG_NOSYSTEM: '1',
        GIT_HTTP_EXPORT_ALL: '1',
        GIT_PROJECT_ROOT: dir,
        PATH_INFO: pathname.replace('/acme/shop.git', '/.git'),
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers['content-type'],
        HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
        GIT_PROTOCOL: refusesIds ? undefined : request.headers['git-protocol'],
      },
    });
    request.pipe(backend.stdin.on('error', () => undefined));
    const output = await buffer(backend.stdout);
    const end = output.indexOf('\r\n\r\n');
    const lines = output.toString('latin1', 0, end).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
    traffic.bytes += output.length;
    return response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
  }, tls);
  const remote = { url: `${origin}/acme/shop.git`, authorization: AUTHORIZATION, headRef: 'refs/pull/7/head' };
  return { origin, remote, traffic };
}
