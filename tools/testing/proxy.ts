import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { afterEach } from '@jest/globals';
import { tempDir } from './temp-dir';

const LOOPBACK = '127.0.0.1';

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close()));

async function listening(server) {
  servers.push(server);
  await once(server.listen(0, LOOPBACK), 'listening');
  return `${LOOPBACK}:${server.address().port}`;
}

function splice(near, port) {
  const far = connect(Number(port), LOOPBACK);
  near.pipe(far).pipe(near);
  for (const socket of [near, far])
    socket.on('error', () => undefined).on('close', () => [near, far].map((each) => each.end()));
}

/** A forward proxy to loopback that lasts until the test ends. `seen` has the method and target of all that it let by. */
export async function forwardProxy(login?: string) {
  const seen: string[] = [];
  function refusalOf({ method, url, headers }, target) {
    if (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`) return 407;
    if (URL.parse(target)?.hostname !== LOOPBACK) return 403;
    seen.push(`${method} ${url}`);
  }
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    const refusal = refusalOf(incoming, url);
    if (refusal) return response.writeHead(refusal, { 'proxy-authenticate': 'Basic realm="proxy"' }).end();
    const onward = request(url, { method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, { ...reply.headers, connection: 'close' })),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (incoming, socket) => {
    const refusal = refusalOf(incoming, `https://${incoming.url}`);
    if (refusal) return socket.end(`HTTP/1.1 ${refusal} Refused\r\n\r\n`);
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    splice(socket, incoming.url.split(':')[1]);
  });
  return { address: await listening(server), seen };
}

/** Offers the server at `url` over https until the test ends. `authority` is the file that a client must trust. */
export async function behindTls(url: string) {
  const authority = join(tempDir(), 'server.pem');
  const make = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:${LOOPBACK}`;
  execFileSync('openssl', [...make.split(' '), '-keyout', `${authority}.key`, '-out', authority], { stdio: 'pipe' });
  const identity = { key: readFileSync(`${authority}.key`), cert: readFileSync(authority) };
  const server = createTlsServer(identity, (socket) => splice(socket, new URL(url).port));
  return { address: await listening(server), authority };
}
