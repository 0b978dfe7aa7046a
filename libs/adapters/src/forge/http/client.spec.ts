import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, describe, expect, it } from '@jest/globals';
import { ForgeError } from '@pragent/domain';
import { tempDir } from '@pragent/testing/temp-dir';
import * as z from 'zod';
import { answered, forgeHttp } from './index';
import { rateLimitWait } from './retry';

const TOKEN = 'the-secret-token';
const item = z.object({ id: z.number() });
const items = (...ids) => ids.map((id) => ({ id }));

const servers = [];
afterEach(() => servers.splice(0).forEach((server) => server.close().closeAllConnections()));

const reply =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
const hangUp = (response) => response.destroy();

/** Answers with each of `steps` in turn, and with the last from then on. */
async function serve(steps, { tls, timeoutMs, ...more } = {}) {
  const requests = [];
  const handle = async (request, response) => {
    const { method, url, headers } = request;
    const seen = { line: `${method} ${url}`, headers, body: await text(request) };
    (steps[requests.push(seen) - 1] ?? steps.at(-1))(response, seen);
  };
  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const { signal } = new AbortController();
  const connection = { type: 'github', apiUrl: `${origin}/api`, token: TOKEN, retryDelayMs: 1, signal, ...more };
  return {
    http: forgeHttp(connection, 'GITHUB_TOKEN', { timeoutMs }),
    origin,
    requests,
    lines: () => requests.map(({ line }) => line),
  };
}

async function failure(work, kind) {
  const error = await work.then(
    () => 'no failure',
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(ForgeError);
  expect(error.kind).toBe(kind);
  expect(error.message).toMatch(/^[^\0-\x1f]{1,600}$/);
  expect(error.message).not.toContain(TOKEN);
  return error;
}

describe('replies', () => {
  it('sends the token and JSON, and keeps only the fields asked for', async () => {
    const { http, requests } = await serve([reply(200, { id: 1, more: true })], { token: `${TOKEN}\n` });

    expect(await http.send('PATCH', '/a?b=1', { body: 'ü' }, item)).toEqual({ id: 1 });
    expect(requests).toMatchObject([
      {
        line: 'PATCH /api/a?b=1',
        body: '{"body":"\\u00fc"}',
        headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
      },
    ]);
  });

  it('takes an empty reply, and plain text where that is expected', async () => {
    const { http } = await serve([reply(204, ''), reply(200, 'diff --git')]);
    expect(await http.send('DELETE', '/a', undefined, z.unknown())).toBeUndefined();
    expect(await http.getText('/a.diff')).toBe('diff --git');
  });

  it.each([
    ['\n<!DOCTYPE html><title>Sign in</title>', /web page instead of JSON.*login page/],
    ['{"id": 1', /text instead of JSON/],
    ['{"id": "1"}', /unexpected reply \(id: .*expected number/],
    ['', /unexpected reply \(the reply: /],
  ])('explains the reply %j', async (body, message) => {
    const { http, requests } = await serve([reply(200, body)]);
    expect((await failure(http.get('/a', item), 'unavailable')).message).toMatch(message);
    expect(requests).toHaveLength(1);
  });

  it.each([
    [
      401,
      { message: `Bad credentials: ${TOKEN}` },
      'unauthorized',
      /401: Bad credentials: \*\*\*\. Check that GITHUB_TOKEN/,
    ],
    [403, { error: 'insufficient_scope' }, 'forbidden', /403: insufficient_scope\. Check the scopes/],
    [404, '<html>Gone</html>', 'not_found', /^GET http:\S+\/api\/a was answered with 404\. Check/],
    [400, { message: { line_code: ["can't be blank"] } }, 'rejected', /line_code.*can't be blank/],
    [422, { message: 'Failed\n\x1b[2J', errors: ['x'.repeat(9000)] }, 'rejected', /422: Failed \\u001b\[2J \["x+…/],
  ])('turns %i into an error, at once', async (status, body, kind, message) => {
    const { http, requests } = await serve([reply(status, body)]);
    const error = await failure(http.get('/a', item), kind);

    expect(error.message).toMatch(message);
    expect(answered(error, status)).toBe(true);
    expect(requests).toHaveLength(1);
  });

  it('refuses a token that cannot be a header, without showing it', async () => {
    const { http, requests } = await serve([reply(200, {})], { token: `${TOKEN}\nmore` });
    expect((await failure(http.get('/a', item), 'unauthorized')).message).toContain('GITHUB_TOKEN');
    expect(requests).toEqual([]);
  });

  it('names NODE_EXTRA_CA_CERTS for a certificate that it does not trust', async () => {
    const pem = join(tempDir(), 'server.pem');
    const make = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -days 1'.split(' ');
    execFileSync('openssl', [...make, '-keyout', `${pem}.key`, '-out', pem], { stdio: 'pipe' });
    const { http } = await serve([reply(200, {})], {
      tls: { key: readFileSync(`${pem}.key`), cert: readFileSync(pem) },
    });

    expect((await failure(http.get('/a', item), 'unavailable')).message).toMatch(/self.signed.*NODE_EXTRA_CA_CERTS/);
  });
});

describe('retries', () => {
  it('outlasts a hang-up, a server error and a cut-off body', async () => {
    const cutOff = (response) => response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());
    const { http } = await serve([hangUp, reply(502, 'Bad Gateway'), cutOff, reply(200, { id: 1 })]);
    expect(await http.get('/a', item)).toEqual({ id: 1 });
  });

  it('gives up after four attempts', async () => {
    const { http, requests } = await serve([reply(503, 'Maintenance')]);
    expect((await failure(http.get('/a', item), 'unavailable')).message).toContain('503: Maintenance');
    expect(requests).toHaveLength(4);
  });

  it('times out on a body that never ends', async () => {
    const { http } = await serve([(response) => response.writeHead(200).write('{')], { timeoutMs: 100 });
    expect((await failure(http.get('/a', item), 'unavailable')).message).toContain('no full reply in 0.1s');
  });

  it.each([
    ['a request', () => undefined],
    ['a wait', reply(429, '', { 'retry-after': '100' })],
  ])('ends %s when the signal does', async (_, step) => {
    const controller = new AbortController();
    const abortSoon = (response) => {
      step(response);
      setTimeout(() => controller.abort(), 50);
    };
    const { http, requests } = await serve([abortSoon], { signal: controller.signal });

    expect((await failure(http.get('/a', item), 'unavailable')).message).toContain('cancelled');
    expect(requests).toHaveLength(1);
  });
});

describe('rate limits', () => {
  const date = 'Thu, 01 Jan 2015 00:00:00 GMT';
  const spent = (seconds) => ({
    date,
    'x-ratelimit-remaining': '0',
    'x-ratelimit-reset': String(Date.parse(date) / 1000 + seconds),
  });

  it.each([
    [429, { 'retry-after': '7' }, '', 7000],
    [429, { date, 'retry-after': 'Thu, 01 Jan 2015 00:00:09 GMT' }, '', 9000],
    [429, {}, '', 60_000],
    [403, { 'retry-after': '7' }, '', 7000],
    [403, spent(30), '', 30_000],
    [403, spent(-5), '', 1000],
    [403, { ...spent(3000), 'x-ratelimit-remaining': '12' }, 'You have exceeded a secondary rate limit', 60_000],
    [403, { ...spent(3000), 'x-ratelimit-remaining': '12' }, 'Resource not accessible', undefined],
    [404, spent(30), '', undefined],
  ])('reads %i %j %j as a wait of %s ms', (status, headers, body, wait) => {
    expect(rateLimitWait({ status, headers: new Headers(headers), text: body }, 1000)).toBe(wait);
  });

  it('sends a create again, since it was refused unread', async () => {
    const { http } = await serve([reply(403, '', spent(0)), reply(429, ''), reply(201, { id: 1 })]);
    expect(await http.create('/a', {}, item, () => Promise.reject(new Error('No need to look.')))).toEqual({ id: 1 });
  });

  it('does not sit out a long limit, or take it for a lack of rights', async () => {
    const { http, requests } = await serve([reply(403, '', spent(1800))]);
    const error = await failure(http.get('/a', item), 'unavailable');

    expect(error.message).toContain('Try again in 30m0s');
    expect(answered(error, 403)).toBe(false);
    expect(requests).toHaveLength(1);
  });
});

describe('creating', () => {
  /** Each POST meets the next of `fates`: whether the comment is stored, and how the server then answers. */
  async function postComment(fates, options) {
    const comments = [];
    const { http } = await serve(
      [
        (response, { line }) => {
          if (line.startsWith('GET')) return (options?.list ?? reply(200, comments))(response);
          const [stored, answer] = fates.shift() ?? [true, reply(201, { id: 1 })];
          if (stored) comments.push({ id: comments.length + 1 });
          return answer(response);
        },
      ],
      options,
    );
    const created = http.create('/comments', {}, item, async () => (await http.list('/comments', item))[0]);
    return { created, comments };
  }

  it.each([
    ['the reply is lost', [[true, hangUp]]],
    ['the reply never comes', [[true, () => undefined]]],
    ['a gateway fails after the write', [[true, reply(504, '')]]],
    ['the request is lost', [[false, hangUp]]],
    ['only the last attempt lands, unanswered', [...Array(3).fill([false, reply(500, '')]), [true, hangUp]]],
  ])('leaves exactly one comment when %s', async (_, fates) => {
    const { created, comments } = await postComment(fates, { timeoutMs: 1000 });
    expect(await created).toEqual({ id: 1 });
    expect(comments).toHaveLength(1);
  });

  it('does not send again when it cannot look', async () => {
    const { created, comments } = await postComment([[true, hangUp]], { list: reply(503, '') });
    await failure(created, 'unavailable');
    expect(comments).toHaveLength(1);
  });
});

describe('paging', () => {
  it('follows Link, and lists an item that moved between pages once', async () => {
    const link = '</api/a?page=9>; rel="last", </api/repositories/5/a?page=2>; rel="next"';
    const { http, lines } = await serve([reply(200, items(1, 2), { link }), reply(200, items(2, 3))]);

    expect(await http.list('/a', item)).toEqual(items(1, 2, 3));
    expect(lines()).toEqual(['GET /api/a', 'GET /api/repositories/5/a?page=2']);
  });

  it('follows X-Next-Page, even past an empty page', async () => {
    const page = (ids, next) => reply(200, items(...ids), { 'x-next-page': next });
    const { http, lines } = await serve([page([1], '2'), page([], '3'), page([2], '')]);

    expect(await http.list('/a?per_page=1', item)).toEqual(items(1, 2));
    expect(lines().at(-1)).toBe('GET /api/a?per_page=1&page=3');
  });

  it('counts up to X-Total-Count', async () => {
    const { http, lines } = await serve(
      [[1, 2], [3, 4], [5]].map((ids) => reply(200, items(...ids), { 'x-total-count': 5 })),
    );
    expect(await http.list('/a', item)).toEqual(items(1, 2, 3, 4, 5));
    expect(lines()).toEqual(['GET /api/a', 'GET /api/a?page=2', 'GET /api/a?page=3']);
  });

  it('stops when the page is ignored and the total is never reached', async () => {
    const { http, requests } = await serve([reply(200, items(1, 2), { 'x-total-count': 3 })]);
    expect(await http.list('/a', item)).toEqual(items(1, 2));
    expect(requests).toHaveLength(2);
  });

  it('reads null as an empty list', async () => {
    expect(await (await serve([reply(200, null)])).http.list('/a', item)).toEqual([]);
  });

  it('fails on an endless list, instead of returning a part', async () => {
    const { http } = await serve([reply(200, items(1), { link: '</api/a>; rel="next"' })]);
    expect((await failure(http.list('/a', item), 'unavailable')).message).toContain('200 pages');
  });
});

describe('other origins', () => {
  it('asks its own origin for a next page that is linked elsewhere', async () => {
    const other = await serve([reply(200, items(9))]);
    const link = `<${other.origin}/x?page=2>; rel="next"`;
    const { http, lines } = await serve([reply(200, items(1), { link }), reply(200, items(2))]);

    expect(await http.list('/a', item)).toEqual(items(1, 2));
    expect(lines().at(-1)).toBe('GET /api/a?page=2');
    expect(other.requests).toEqual([]);
  });

  it('sends nothing to one, whether redirected or told to', async () => {
    const other = await serve([reply(200, { id: 9 })]);
    const { http } = await serve([reply(307, '', { location: `${other.origin}/a` })]);

    expect((await failure(http.get('/a', item), 'rejected')).message).toContain(`leads to ${other.origin}`);
    await failure(http.get(`${other.origin}/a`, item), 'rejected');
    expect(other.requests).toEqual([]);
  });

  it('follows a renamed repository with the same method and body', async () => {
    const { http, requests } = await serve([reply(301, '', { location: '/api/new' }), reply(201, { id: 1 })]);
    await http.create('/old', { a: 1 }, item, () => Promise.resolve(undefined));
    expect(requests[1]).toMatchObject({
      line: 'POST /api/new',
      body: '{"a":1}',
      headers: { authorization: `Bearer ${TOKEN}` },
    });
  });

  it('posts nothing to a login page, and ends a loop of redirects', async () => {
    const { http, lines } = await serve([reply(302, '', { location: '/login' })]);
    expect((await failure(http.send('POST', '/a', {}, item), 'rejected')).message).toContain('login page');
    expect(lines()).toEqual(['POST /api/a']);

    expect((await failure(http.get('/a', item), 'rejected')).message).toContain('redirected more than 5 times');
  });
});
