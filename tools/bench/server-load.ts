import { fork } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const SENDER = 'webhook-sender';

/**
 * Posts the deliveries at a steady rate, without waiting for replies, and resolves to each one's `{ status, reply, ms }`.
 * The sender has a session of its own. Linux shares the CPU by session, so it would otherwise queue behind the fake forge.
 */
export async function sendWebhooks(url, deliveries, perSecond) {
  const sender = fork(new URL(import.meta.url), [SENDER], { detached: true, serialization: 'advanced' });
  sender.send({ url, deliveries, perSecond });
  const [answers] = await once(sender, 'message');
  sender.kill();
  return answers;
}

/** Like a forge, it opens a new connection each time. */
async function post(url, { headers, body }) {
  const started = performance.now();
  const options = { method: 'POST', headers, agent: false, signal: AbortSignal.timeout(10_000) };
  const [response] = await once(request(url, options).end(body), 'response');
  const reply = await text(response);
  return { status: response.statusCode, reply, ms: performance.now() - started };
}

async function sendAll({ url, deliveries, perSecond }) {
  const started = performance.now();
  const answers = [];
  for (const [index, delivery] of deliveries.entries()) {
    await sleep(Math.max(0, started + (index * 1000) / perSecond - performance.now()));
    answers.push(post(url, delivery).catch((error) => ({ reply: error.message })));
  }
  return Promise.all(answers);
}

if (process.argv[2] === SENDER) process.on('message', async (message) => process.send(await sendAll(message)));
