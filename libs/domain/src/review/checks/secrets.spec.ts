import { expect, it } from '@jest/globals';
import { digest } from '../../model/text';
import { findLogins } from './logins';
import { isExampleToken } from './placeholders';

const LETTERS_AND_DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const ALPHABETS = [LETTERS_AND_DIGITS, `${LETTERS_AND_DIGITS}!$%&*()_-+={}<>.`, '0123456789abcdef'];

/** As a password manager makes them, but the same on every run. */
const generated = (alphabet, length) =>
  Array.from({ length: 1000 }, (_, seed) =>
    digest(seed)
      .match(/../g)
      .slice(0, length)
      .map((byte) => alphabet[parseInt(byte, 16) % alphabet.length])
      .join(''),
  );

const missedAt = (host, passwords) =>
  passwords.filter((each) => findLogins(`mysql://app:${each}@${host}`).length === 0);

it.each(ALPHABETS)('finds every generated password of %s', (alphabet) => {
  expect(missedAt('db.acme.io', generated(alphabet, 12))).toEqual([]);
  expect(missedAt('localhost', generated(alphabet, 16))).toEqual([]);
});

it('ends on a password that is made to stall a pattern', () => {
  expect(missedAt('db.acme.io', [`${'$A'.repeat(100)}!`])).toEqual([]);
});

it('takes no generated token for an example', () => {
  const tokens = generated(`${LETTERS_AND_DIGITS}_-`, 20).map((body) => `glpat-${body}`);

  expect(tokens.filter(isExampleToken)).toEqual([]);
});
