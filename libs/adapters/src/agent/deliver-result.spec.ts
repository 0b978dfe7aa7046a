import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, expect, it } from '@jest/globals';
import { postResult } from './deliver-result';

const HOUR = 3_600_000;
let server;
afterEach(() => server.close().closeAllConnections());

async function post(answer, patience, signal = new AbortController().signal) {
  server = createServer((_, response) => answer(response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const receiver = { url: new URL(`http://127.0.0.1:${server.address().port}/`), token: 'token' };
  const { requestMs = HOUR, totalMs = HOUR, waitsMs = [1, 1, 1] } = patience;
  return postResult(receiver, '{}', { requestMs, waitsMs, stopping: { signal, totalMs, waitMs: 1 } }, () => undefined);
}

it('counts a request that times out as a connection error', async () => {
  await expect(post(() => undefined, { requestMs: 20 })).rejects.toThrow(/^no reply came in .* \(4 attempts\)$/);
});

it('tries only twice once it is stopping', async () => {
  const posting = post((response) => response.writeHead(500).end(), { waitsMs: [HOUR, HOUR] }, AbortSignal.abort());

  await expect(posting).rejects.toThrow('it answered HTTP 500 (2 attempts)');
});

it('gives a request in flight no more than the grace period', async () => {
  const stop = new AbortController();

  await expect(post(() => stop.abort(), { totalMs: 20 }, stop.signal)).rejects.toThrow(/grace period$/);
});
