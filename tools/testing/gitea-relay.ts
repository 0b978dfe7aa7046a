import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * Stands before a real Gitea to play another version, or a fault. `answer(method, path, body)` returns the status
 * for a request that Gitea should not see.
 */
export async function relayTo(connection, answer) {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    const status = await answer(method, url, body);
    if (status) return response.writeHead(status, { connection: 'close' }).end();
    const reply = await fetch(connection.apiUrl + url, {
      method,
      headers: { authorization: headers.authorization, 'content-type': 'application/json' },
      body: body || undefined,
    });
    return response.writeHead(reply.status, { connection: 'close' }).end(await reply.text());
  });
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');
  return { ...connection, apiUrl: `http://127.0.0.1:${server.address().port}` };
}
