import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { pathBytes, spellPath } from './path-spelling';

const piece = fc.constantFrom('a', '/', 'E9', '8', '\xe9', '\xc3\xa9', '\xef\xbf\xbd', '\xef\xbb\xbf', '\xed\xa0\x80');
const path = fc.array(piece).map((pieces) => Buffer.from(pieces.join(''), 'latin1'));

it('spells any bytes as well-formed text that leads back to them', () => {
  const property = fc.property(path, (bytes) => {
    expect(spellPath(bytes).isWellFormed()).toBe(true);
    expect(pathBytes(spellPath(bytes))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('spells a folder the same whatever is in it', () => {
  expect(spellPath(Buffer.concat([Buffer.from('é/'), Buffer.from('caf\xe9.js', 'latin1')]))).toBe('é/caf\ufffdE9.js');
});
