import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { API_TOKEN, eventually, WEBHOOK_SECRET } from '../server';
import { deliveryFor } from '../webhooks';

/** Serves with one of the release's configs, pointed at the test's own forge and Redis. */
export async function serve(build, release, { config = 'server.yml', role = 'all', redis, host, token, model }) {
  const cwd = build.folder();
  const text = release.read(`accepted/${config}`);
  writeFileSync(join(cwd, config), text.replaceAll('forge.invalid', host).replace('redis://redis.invalid', redis.url));
  copyFileSync(release.path('accepted/server-policy.yml'), join(cwd, 'server-policy.yml'));
  const env = { REDIS_URL: redis.url, SHOP_API_TOKEN: API_TOKEN, FORGE_TOKEN: token, HOOK_SECRET: WEBHOOK_SECRET };
  if (text.includes('APP_KEY')) {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    env.APP_KEY = privateKey.export({ type: 'pkcs8', format: 'pem' });
  }

  const child = build.start(['serve', '--config', config, '--role', role, '--port', '0'], { cwd, env, model });
  const exited = once(child, 'close');
  const lines = [];
  const url = await new Promise((listening, failed) => {
    createInterface(child.stderr).on('line', (line) => {
      lines.push(line);
      if (line.includes('"msg":"Listening"')) listening(JSON.parse(line).url);
    });
    exited.then(() => failed(new Error(`The server exited: ${lines.join('\n')}`)));
  });

  const send = (path, init = {}) => fetch(url + path, { headers: { authorization: `Bearer ${API_TOKEN}` }, ...init });
  const api = async (path, method = 'GET', body = undefined) =>
    (await send(path, { method, body: JSON.stringify(body) })).json();
  return {
    send,
    api,
    deliver: async (type, happening) =>
      (await send('/webhooks/main', { method: 'POST', ...deliveryFor(type, WEBHOOK_SECRET, happening) })).json(),
    ended: (id) => eventually(() => api(`/v1/reviews/${id}`).then((review) => review.finished_at && review)),
    stop: (signal = 'SIGKILL') => (child.kill(signal), exited),
  };
}

const pairs = (flat) => Object.fromEntries(flat.flatMap((item, at) => (at % 2 ? [] : [[item, flat[at + 1]]])));
const isGzip = (bytes) => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** How each kind of value is read, and the commands that write it back. */
const KINDS = {
  string: [(client, key) => client.get(key), (key, value) => [['set', key, value]]],
  gzip: [
    async (client, key) => JSON.parse(gunzipSync(await client.getBuffer(key)).toString()),
    (key, value) => [['set', key, gzipSync(JSON.stringify(value))]],
  ],
  hash: [(client, key) => client.hgetall(key), (key, value) => [['hset', key, value]]],
  list: [(client, key) => client.lrange(key, 0, -1), (key, value) => [['rpush', key, ...value]]],
  set: [(client, key) => client.smembers(key), (key, value) => [['sadd', key, ...value]]],
  zset: [
    async (client, key) => pairs(await client.zrange(key, 0, -1, 'WITHSCORES')),
    (key, value) => Object.entries(value).map(([member, score]) => ['zadd', key, score, member]),
  ],
  stream: [
    async (client, key) => (await client.xrange(key, '-', '+')).map(([id, fields]) => [id, ...fields].join(' ')),
    (key, value) => value.map((entry) => ['xadd', key, ...entry.split(' ')]),
  ],
};

export async function dumpRedis(url: string) {
  const client = new Redis(url);
  const keys = {};
  for (const key of (await client.keys('*')).sort()) {
    const type = await client.type(key);
    const kind = type === 'string' && isGzip(await client.getBuffer(key)) ? 'gzip' : type;
    keys[key] = { kind, ttl_ms: await client.pttl(key), value: await KINDS[kind][0](client, key) };
  }
  client.disconnect();
  return keys;
}

export async function restoreRedis(url: string, keys) {
  const client = new Redis(url);
  for (const [key, { kind, ttl_ms, value }] of Object.entries(keys)) {
    for (const [command, ...args] of KINDS[kind][1](key, value)) await client[command](...args);
    if (ttl_ms > 0) await client.pexpire(key, ttl_ms);
  }
  client.disconnect();
}

const HOUR_MS = 3_600_000;
/** Redis holds milliseconds, microseconds, and the scores of BullMQ's delayed jobs. */
const TIME_SCALES = [1, 1000, 4096];

/** A dump as it would be had it been taken at `now`, beside the forge at `host`. So it never expires. */
export function movedTo(dump, now: number, host: string) {
  const then = Date.parse(dump.at);
  const isThen = (time: number) => Math.abs(time - then) < HOUR_MS;
  const iso = (time: number) => new Date(time).toISOString();
  const text = JSON.stringify(dump)
    .replaceAll(dump.host, host)
    .replaceAll(encodeURIComponent(dump.host), encodeURIComponent(host))
    .replace(/\b\d{4}-\d\d(-\d\d(T[\d:.]+Z)?)?\b/g, (date, _, time) => {
      if (time) return iso(Date.parse(date) + now - then);
      return dump.at.startsWith(date) ? iso(now).slice(0, date.length) : date;
    })
    .replace(/\b\d{13,16}\b/g, (digits) => {
      const scale = TIME_SCALES.find((each) => isThen(Number(digits) / each));
      return scale ? String(BigInt(digits) + BigInt(now - then) * BigInt(scale)) : digits;
    })
    // A review's id starts with its time.
    .replace(/[\da-f]{12}(?=[\da-f]{20}\b)/g, (hex) => {
      const time = parseInt(hex, 16);
      return isThen(time) ? (time + now - then).toString(16).padStart(12, '0') : hex;
    });
  return JSON.parse(text);
}
