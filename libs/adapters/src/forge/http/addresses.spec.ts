import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { spellPath } from '../../git/path-spelling';
import { encodePath, gitRemote, pullRequestKey, remember } from './index';

const address = { type: 'gitlab', webUrl: 'https://git.example/forge', repo: 'Acme/Team/Shop' };

it("encodes any file name to its own bytes, in characters that end neither a URL's path nor a Markdown link", () => {
  const anyName = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.string({ unit: 'grapheme' }).map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(anyName, (bytes) => {
      const encoded = encodePath(spellPath(bytes));
      expect(encoded).toMatch(/^[\w.~/%-]*$/);
      expect(unescape(encoded)).toBe(bytes.toString('latin1'));
    }),
    { seed: 1 },
  );
});

it('gives a pull request one key, whatever the scheme, default port or letter case', () => {
  expect(pullRequestKey(address, 7)).toBe('gitlab:git.example/forge/acme/team/shop#7');
  expect(pullRequestKey({ ...address, webUrl: 'http://GIT.example:80/forge' }, 7)).toBe(pullRequestKey(address, 7));
  expect(pullRequestKey({ ...address, webUrl: 'https://git.example:8443/forge' }, 7)).not.toBe(
    pullRequestKey(address, 7),
  );
});

it("keeps the token out of git's URL", () => {
  expect(gitRemote({ ...address, token: 'secret\n' }, 'oauth2', 'refs/x')).toEqual({
    url: 'https://git.example/forge/Acme/Team/Shop.git',
    authorization: `Basic ${btoa('oauth2:secret')}`,
    headRef: 'refs/x',
  });
});

it('remembers an answer, but not a failure', async () => {
  let asked = 0;
  const ask = remember(() => (++asked === 1 ? Promise.reject(new Error('down')) : Promise.resolve(asked)));
  await expect(ask()).rejects.toThrow('down');
  expect([await ask(), await ask()]).toEqual([2, 2]);
});
