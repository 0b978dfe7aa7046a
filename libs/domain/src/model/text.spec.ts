import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readShownPath, showPath, visible } from './text';

it('spells out characters that would act on a terminal', () => {
  expect(visible('a\x1b[2J\u202eb\r\n\tc')).toBe('a\\u001b[2J\\u202eb\n\tc');
});

it('shows any path on one line, and reads it back', () => {
  const anyPath = fc.string({ unit: fc.constantFrom('a', ' ', '"', '\\', '\n', '\r', '\x7f', '\u202e', 'é', '/') });
  fc.assert(
    fc.property(anyPath, (path) => {
      expect(showPath(path)).not.toMatch(/[\n\r\x7f\u202e]/);
      expect(readShownPath(showPath(path))).toBe(path);
    }),
    { seed: 1 },
  );
});
