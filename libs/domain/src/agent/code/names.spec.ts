import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { indexOfName } from './names';

it('finds a whole name where an expression with Unicode word bounds does', () => {
  const unit = fc.constantFrom('a', 'b', '_', '1', ' ', '-', 'é', '名', '𝒳', '😀');
  const [texts, names] = [fc.string({ unit, maxLength: 12 }), fc.string({ unit, minLength: 1, maxLength: 2 })];
  const word = String.raw`[\p{L}\p{N}_]`;

  fc.assert(
    fc.property(texts, names, texts, (before, name, after) => {
      const text = before + name + after;
      expect(indexOfName(text, name)).toBe(text.search(new RegExp(`(?<!${word})${name}(?!${word})`, 'u')));
    }),
    { seed: 1, numRuns: 150 },
  );
});
