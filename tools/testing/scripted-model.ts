import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { billPrompt, MAX_MARKS } from './scripted-model-parts/prompt-cache';
import { readRequest } from './scripted-model-parts/read-request';
import {
  isGateway,
  tokensIn,
  type ModelReply,
  type ModelRequest,
  type Protocol,
  type Script,
} from './scripted-model-parts/types';
import { wholeCompletion, WRITERS } from './scripted-model-parts/write-events';

export { cachedShareOf, typicalReview } from './scripted-model-parts/typical-review';
export type { ModelReply, ModelRequest, Protocol, Script };

export const SCRIPTED_KEY = 'scripted-model-key-0123456789';

const PROTOCOL_AT: Record<string, Protocol> = {
  '/v1/messages': 'anthropic-messages',
  '/v1/responses': 'openai-responses',
  '/v1/chat/completions': 'openai-completions',
};

const VARIABLES = {
  'anthropic-messages': { PRAGENT_PROVIDER: 'anthropic', PRAGENT_MODEL: 'claude-sonnet-5' },
  'openai-responses': { PRAGENT_PROVIDER: 'openai', PRAGENT_MODEL: 'gpt-5.4', PRAGENT_API: 'openai-responses' },
  'openai-completions': { PRAGENT_MODEL: 'scripted-model' },
};

const NO_TOKENS = { input: 0, output: 0, reasoning: 0, cacheRead: 0, cacheWrite: 0 };

function refuse(response: ServerResponse, { status, headers, body }: ModelReply) {
  const content = body ?? { error: { message: `Scripted status ${status}` } };
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof content === 'string' ? content : JSON.stringify(content));
}

const badRequest = (message: string) => ({ status: 400, body: { error: { message } } });

function stream(response: ServerResponse, request: ModelRequest, reply: ModelReply, id: string, promptUsage: object) {
  const text = reply.text ?? (reply.stop === 'refusal' ? 'I cannot help with that.' : '');
  const calls = (reply.calls ?? []).map(({ name, args = {}, rawArgs = JSON.stringify(args) }, index) => ({
    id: `call_${id}_${index}`,
    name,
    json: rawArgs,
  }));
  const output = tokensIn(text + calls.map(({ name, json }) => name + json).join(''));
  request.usage = { ...NO_TOKENS, ...(reply.usage ?? { ...promptUsage, output }) };
  if (request.protocol === 'openai-completions' && !request.body.stream) {
    return response.setHeader('content-type', 'application/json').end(wholeCompletion(id, text, calls, request.usage));
  }
  const events = WRITERS[request.protocol]({
    ...reply,
    id,
    text,
    calls,
    usage: request.usage,
    isGateway: isGateway(request),
  });

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(events.content.join(''));
  if (reply.fault === 'stall') return;
  response.end(reply.fault === 'cut' ? '' : events[reply.fault ?? 'ending'].join(''));
}

/** A model provider on loopback that answers as `script` says and records what it was asked. */
export async function startScriptedModel(script: Script) {
  const requests: ModelRequest[] = [];
  const cache = new Set<string>();

  async function answer(incoming: IncomingMessage, response: ServerResponse) {
    const protocol = PROTOCOL_AT[incoming.url];
    if (!protocol) return refuse(response, { status: 404 });
    const request = readRequest(protocol, incoming.headers, await readText(incoming));
    const id = String(requests.push(request));
    const bill = billPrompt(request, cache);
    if (bill?.marks > MAX_MARKS) return refuse(response, badRequest(`More than ${MAX_MARKS} cache_control blocks`));

    const reply = await script(request);
    if (reply.status) return refuse(response, reply);
    if (reply.fault === 'reset') return incoming.socket.resetAndDestroy();
    if (reply.fault === 'html') {
      return response.writeHead(200, { 'content-type': 'text/html' }).end('<html><body>Please sign in</body></html>');
    }
    for (const key of bill?.written ?? []) cache.add(key);
    return stream(response, request, reply, id, bill?.usage ?? { input: tokensIn(request.raw) });
  }

  // A script that throws gives a status that no client retries, so the test fails at once with its message.
  const server = createServer((incoming, response) =>
    answer(incoming, response).catch((error) => refuse(response, badRequest(`The script failed: ${error.stack}`))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    requests,
    env: (protocol: Protocol = 'openai-completions'): Record<string, string> => ({
      ...VARIABLES[protocol],
      PRAGENT_BASE_URL: `${url}/v1`,
      PRAGENT_API_KEY: SCRIPTED_KEY,
    }),
    async close() {
      if (!server.listening) return;
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
