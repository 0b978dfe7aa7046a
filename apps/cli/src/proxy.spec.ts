import { afterAll, expect, it } from '@jest/globals';
import { getGlobalDispatcher, setGlobalDispatcher } from 'undici';
import { useProxy } from './proxy';

const direct = getGlobalDispatcher();
afterAll(() => setGlobalDispatcher(direct));

it.each([
  ['localhost:3128', 'http://localhost:3128'],
  [' HTTP://localhost:80/ ', 'http://localhost:80'],
  ['https://localhost', 'https://localhost:443'],
  ['[::1]:3128', 'http://[::1]:3128'],
  ['me:p@ss@localhost:3128', 'http://me:p%40ss@localhost:3128'],
  ['socks5h://localhost', 'socks5h://localhost:1080'],
])('spells out %j for the programs that read it too', async (given, url) => {
  const env = { HTTP_PROXY: given };
  await useProxy(env);
  expect(env).toEqual({ HTTP_PROXY: url, http_proxy: url, HTTPS_PROXY: url, https_proxy: url });
});

it('prefers lower case, and sends no plain http to a proxy for https', async () => {
  const env = { https_proxy: 'localhost:1', HTTPS_PROXY: 'localhost:2' };
  await useProxy(env);
  expect(env).toEqual({ https_proxy: 'http://localhost:1', HTTPS_PROXY: 'http://localhost:1' });
});

it.each([
  'http://',
  '"http://me:hunter2@localhost:3128"',
  'ftp://me:hunter2@localhost',
  'constructor://localhost',
  'http://me:hunter2@localhost:99999',
  'http://me:hunter2@local host',
  'http://me:hunter2%@localhost',
  'http://me:12#hunter2@localhost',
  'http://me:12/hunter2@localhost',
  'http://CORP\\me:hunter2@localhost',
  'http://localhost/proxy.pac',
])('refuses %s, and names only the variable', async (value) => {
  for (const name of ['http_proxy', 'HTTP_PROXY', 'https_proxy', 'HTTPS_PROXY']) {
    const message = expect.stringMatching(`^${name} is not the address of a proxy(?!.*hunter2)`);
    await expect(useProxy({ [name]: value })).rejects.toMatchObject({ code: 'usage', message });
  }
});
