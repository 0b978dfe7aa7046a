import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterEach } from '@jest/globals';
import { PROXY_SOURCE, startTinyproxy } from '../services/tinyproxy.mjs';
import { tempDir } from './temp-dir';

const stops = [];
afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

/** A private authority, and a certificate from it for loopback. */
function issueCertificate() {
  const cwd = tempDir();
  const make = (args) => {
    const usual = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1';
    execFileSync('openssl', `${usual} ${args}`.split(' '), { cwd, stdio: 'pipe' });
  };
  make('-subj /CN=authority -keyout ca.key -out ca.pem');
  make('-subj /CN=server -keyout key -out cert -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1');
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(cwd, name)));
  return { authority: join(cwd, 'ca.pem'), identity: { key, cert } };
}

/**
 * A company's network, until the test ends: its servers have certificates of a private authority, and take connections
 * only from a real proxy. `env` is all that a client is told.
 */
export async function closedNetwork() {
  const proxy = await startTinyproxy();
  stops.push(proxy.stop);
  const { authority, identity } = issueCertificate();

  /** `answer` gives a `Response`. With `direct`, the server refuses the proxy and nobody else. */
  async function serve(answer, { direct = false } = {}) {
    const requests = [];
    const server = createServer(identity, async (incoming, outgoing) => {
      const { method, url: path, headers } = incoming;
      const request = { method, path, headers, body: await buffer(incoming) };
      requests.push(request);
      const response = await answer(request);
      const body = await response.arrayBuffer().then(Buffer.from, () => undefined);
      if (!body) return outgoing.destroy();
      const passed = [...response.headers].filter(([name]) => /^(content-type|retry-after)/.test(name));
      outgoing.writeHead(response.status, Object.fromEntries(passed)).end(body);
    });
    server.on('connection', (socket) => (socket.remoteAddress === PROXY_SOURCE) === direct && socket.destroy());
    stops.push(() => server.close().closeAllConnections());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { url: `https://127.0.0.1:${server.address().port}`, requests };
  }

  /** Stands before the server at `origin`. `refusalOf` may give a `Response` in its place. */
  const front = (origin, refusalOf = () => undefined, options) =>
    serve((request) => {
      const { method, path, body } = request;
      const headers = Object.entries(request.headers).filter(
        ([name]) => !/^(connection|transfer-encoding)$/.test(name),
      );
      return refusalOf(request) ?? fetch(origin + path, { method, headers, body: body.length > 0 ? body : undefined });
    }, options);

  return { env: { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: authority }, serve, front };
}
