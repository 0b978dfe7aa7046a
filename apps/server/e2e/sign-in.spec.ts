import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { startOidcProvider } from '@pragent/testing/oidc-provider';
import { API_TOKEN, eventually } from '@pragent/testing/server';
import { describeWithService, startRedis } from '@pragent/testing/services';
import { Redis } from 'ioredis';
import { startOrganisation } from './organisation';

const PEOPLE = {
  ada: { email: 'ada@example.com', groups: ['everyone', 'platform'] },
  bo: { preferred_username: 'bo', groups: 'shop-devs' },
  cy: { groups: ['everyone'] },
};
const ENV = { REPORTS_TOKEN: 'token-of-the-reports' };
const PUBLIC_URL = 'https://pragent.example.com';

const cookieIn = ({ headers }, name = 'pragent_session') =>
  headers.getSetCookie().find((cookie) => cookie.startsWith(`${name}=`));
const sentBack = (cookie) => ({ cookie: cookie.split(';')[0] });

describeWithService('redis', 'signing in', () => {
  let redis, provider, orgs, server, proxied;
  beforeAll(async () => {
    [redis, provider] = await Promise.all([startRedis(), startOidcProvider(PEOPLE)]);
    const settings = {
      redis_url: redis.url,
      teams: [{ name: 'shop', repos: ['acme/shop-*'] }],
      tokens: [{ name: 'reports', token_env: 'REPORTS_TOKEN', role: 'viewer' }],
      oidc: { ...provider.settings, roles: { admin: ['platform'] }, teams: { shop: ['shop-devs'] } },
    };
    const changed = { ...settings, public_url: PUBLIC_URL, oidc: { ...settings.oidc, client_auth: 'basic' } };
    orgs = [
      await startOrganisation(settings, { ...ENV, ...provider.env }),
      await startOrganisation(changed, { REPORTS_TOKEN: 'another-token-of-the-reports', ...provider.env }),
    ];
    [server, proxied] = await Promise.all(orgs.map((org) => org.start('api')));
  });
  afterAll(async () => {
    provider.close();
    await Promise.all(orgs.map((org) => org.close()));
    await redis.stop();
  });

  const get = (path, headers = {}, at = server) => at.send(path, { headers, redirect: 'manual' });
  const signIn = (token, headers = {}, at = server) =>
    at.send('/auth/token', { method: 'POST', headers, body: JSON.stringify({ token }) });
  const placeOf = ({ headers }) => headers.get('location');

  async function begin(form, { next = '/', at = server } = {}) {
    const begun = await get(`/auth/login?${new URLSearchParams({ next })}`, {}, at);
    const { pathname, search } = await provider.answer(placeOf(begun), form);
    return { begun, callback: pathname + search, headers: sentBack(cookieIn(begun, 'pragent_sign_in')) };
  }
  async function through(form, options = {}) {
    const { callback, headers } = await begin(form, options);
    return get(callback, headers, options.at);
  }
  const sessionOf = async (reply, at = server) => get('/v1/session', sentBack(cookieIn(reply)), at);

  describe('with a provider', () => {
    it('starts and takes tokens while the provider is down, and finds it when it is back', async () => {
      expect((await get('/auth/methods')).body).toEqual({ oidc: true });
      expect(placeOf(await get('/auth/login'))).toBe('/sign-in?error=provider');
      expect((await signIn(API_TOKEN)).status).toBe(200);
      provider.register([server.url, PUBLIC_URL]);

      const reply = await through({ user: 'ada' }, { next: '/findings?q=a%26b&team=shop' });
      expect(placeOf(reply)).toBe('/findings?q=a%26b&team=shop');
      expect((await sessionOf(reply)).body).toMatchObject({ name: 'ada@example.com', role: 'admin', limited: false });
      expect(provider.paths).toContain('/me');
    });

    it('takes groups from the ID token, and limits a viewer to the teams that they give', async () => {
      provider.register([server.url, PUBLIC_URL], { inIdToken: true });
      provider.paths.length = 0;
      const { body } = await sessionOf(await through({ user: 'bo' }));
      expect(body).toMatchObject({ name: 'bo', role: 'viewer', limited: true, teams: ['shop'] });
      expect(provider.paths).not.toContain('/me');
    });

    it.each([
      [{ user: 'cy' }, 'no_role'],
      [{ cancel: 'yes' }, 'denied'],
    ])('gives %j no session, but the error %s', async (form, code) => {
      const reply = await through(form);
      expect([placeOf(reply), cookieIn(reply)]).toEqual([`/sign-in?error=${code}`, undefined]);
    });

    it.each([
      ['/findings?q=a%26b&team=shop', '/findings?q=a%26b&team=shop'],
      ['//example.com', null],
    ])('after a refusal, remembers %s as %s', async (next, kept) => {
      const place = new URL(placeOf(await through({ cancel: 'yes' }, { next })), server.url);
      expect([place.pathname, ...['error', 'next'].map((name) => place.searchParams.get(name))]).toEqual([
        '/sign-in',
        'denied',
        kept,
      ]);
    });

    it('takes an answer only from the browser that asked for it, and only once', async () => {
      const [mine, other] = [await begin({ user: 'ada' }), await begin({ user: 'ada' })];
      const withPart = (index) => {
        const [parts, others] = [mine, other].map(({ headers }) => headers.cookie.split('.'));
        return { cookie: parts.with(index, others[index]).join('.') };
      };
      expect(placeOf(await get(mine.callback))).toBe('/sign-in?error=expired');
      expect(placeOf(await get(mine.callback, other.headers))).toBe('/sign-in?error=expired');
      // The wrong verifier, and then the wrong nonce.
      expect(placeOf(await get(mine.callback, withPart(2)))).toBe('/sign-in?error=provider');
      expect(placeOf(await get(mine.callback, withPart(1)))).toBe('/sign-in?error=provider');
      await eventually(() => server.lines.some((line) => /A sign-in failed/.test(line) && /nonce/.test(line)));
      expect(placeOf(await get(other.callback, other.headers))).toBe('/');
      expect(placeOf(await get(other.callback, other.headers))).toBe('/sign-in?error=provider');
    });

    it('comes back to public_url, or to where a proxy says, and to no other site', async () => {
      const reply = await through({ user: 'ada' }, { at: proxied, next: '//other.example' });
      expect([placeOf(reply), cookieIn(reply)]).toEqual(['/', expect.stringContaining('; Secure')]);

      for (const said of [{ 'x-forwarded-proto': 'https' }, { 'x-forwarded-proto': 'http' }, {}]) {
        const begun = await get('/auth/login', { ...said, 'x-forwarded-host': 'p.example:8443' });
        expect(new URL(placeOf(begun)).searchParams.get('redirect_uri')).toBe('https://p.example:8443/auth/callback');
        expect(cookieIn(begun, 'pragent_sign_in')).toContain('; Secure');
      }
    });
  });

  describe('with a token', () => {
    it('sets a cookie that scripts cannot read, and that is Secure wherever a browser would keep that', async () => {
      const plain = await signIn(` ${ENV.REPORTS_TOKEN}\n`, { origin: server.url });
      expect(plain.body).toMatchObject({ name: 'token:reports', role: 'viewer', history: false });
      expect(cookieIn(plain)).toMatch(/; Max-Age=43200; Path=\/; .*; HttpOnly; SameSite=Lax$/);
      const behindTls = await signIn(API_TOKEN, { origin: PUBLIC_URL, 'sec-fetch-site': 'same-origin' });
      expect(cookieIn(behindTls)).toContain('; HttpOnly; Secure; SameSite=Lax');
      const portForwarded = await signIn(API_TOKEN, { origin: proxied.url }, proxied);
      expect(cookieIn(portForwarded)).not.toContain('Secure');
    });

    it.each([
      { origin: 'https://other.example' },
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { 'sec-fetch-site': 'same-site' },
    ])('refuses a sign-in from another site, with %j', async (headers) => {
      const reply = await signIn(API_TOKEN, headers);
      expect([reply.status, cookieIn(reply)]).toEqual([403, undefined]);
    });
  });

  describe('a session', () => {
    it('holds in every process until it is signed out', async () => {
      const reply = await signIn(API_TOKEN);
      expect((await sessionOf(reply, proxied)).body).toEqual(reply.body);
      const headers = { ...sentBack(cookieIn(reply)), 'x-csrf-token': reply.body.csrf_token };
      const signedOut = await proxied.send('/v1/session', { method: 'DELETE', headers });
      expect(cookieIn(signedOut)).toContain('Expires=Thu, 01 Jan 1970');
      expect((await sessionOf(reply)).status).toBe(401);
    });

    it('ends when the token or the provider’s settings change', async () => {
      for (const reply of [await signIn(ENV.REPORTS_TOKEN), await through({ user: 'ada' })]) {
        expect([(await sessionOf(reply)).status, (await sessionOf(reply, proxied)).status]).toEqual([200, 401]);
      }
    });

    it('leaves no cookie or token in Redis or the log, expires, and cannot be raised in Redis', async () => {
      const reply = await signIn(ENV.REPORTS_TOKEN);
      const client = new Redis(redis.url);
      const keys = await client.keys('*:session:*');
      const values = await client.mget(keys);
      const lives = await Promise.all(keys.map((key) => client.ttl(key)));
      for (const [index, key] of keys.entries())
        await client.set(key, values[index].replace('"viewer"', '"admin"'), 'KEEPTTL');
      client.disconnect();

      expect(lives.filter((seconds) => seconds <= 0)).toEqual([]);
      const id = sentBack(cookieIn(reply)).cookie.split('=')[1];
      for (const secret of [id, reply.body.csrf_token, ENV.REPORTS_TOKEN, provider.env.OIDC_SECRET])
        expect([keys, values, server.lines].join()).not.toContain(secret);
      expect((await sessionOf(reply)).status).toBe(401);
    });
  });

  describe('the console’s files', () => {
    it('come under a strict policy, and say what a server without a database needs', async () => {
      const { body, headers } = await get('/');
      expect(body).toContain('Set database_url');
      expect(headers.get('content-security-policy')).toBe(
        "default-src 'self';base-uri 'none';form-action 'self';frame-ancestors 'none';object-src 'none'",
      );
      expect([headers.get('x-content-type-options'), headers.get('cache-control')]).toEqual(['nosniff', 'no-cache']);
      const script = await get(/src="(\/assets\/[^"]+)"/.exec(body)[1]);
      expect([script.status, script.headers.get('cache-control')]).toEqual([200, expect.stringContaining('immutable')]);
      expect((await server.api('GET', '/v1/session')).headers.get('cache-control')).toBe('no-store');
    });

    it.each([
      '/none',
      '/reviews/a/b',
      '/assets/none.js',
      '/assets/',
      '/assets/../index.html',
      '/assets/%2e%2e/pragent.js',
    ])('leave %s a 404', async (path) => {
      // `fetch` would tidy the path first.
      const [reply] = await once(request(server.url, { path }).end(), 'response');
      expect([reply.resume().statusCode, reply.headers['content-type']]).toEqual([
        404,
        expect.stringContaining('json'),
      ]);
    });
  });

  it('knows a token without Redis, and tells a session that Redis is away', async () => {
    const reply = await signIn(API_TOKEN);
    await redis.stop();
    expect((await server.api('GET', '/v1/session')).body).toMatchObject({ role: 'admin', csrf_token: null });
    expect([(await sessionOf(reply)).status, (await signIn(API_TOKEN)).status]).toEqual([503, 503]);
  });
});
