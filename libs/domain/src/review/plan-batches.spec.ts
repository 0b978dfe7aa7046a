import { expect, it } from '@jest/globals';
import { anAddedFile } from '@pragent/testing/memory-review';
import { batchTokens, pathsOf } from '../model/batch';
import { showDiff } from '../model/shown';
import { planBatches } from './plan-batches';

it('takes a quarter of the window, at most 60,000 tokens, and 40,000 when it is unknown', () => {
  expect([128_000, 1_000_000, undefined].map(batchTokens)).toEqual([32_000, 60_000, 40_000]);
});

it('keeps a file with its test and its header', () => {
  const paths = ['lib/cart.js', 'lib/io.c', 'lib/io.h', 'lib/user.py', 'test/cart.test.js', 'tests/test_user.py'];
  const files = paths.map((path) => anAddedFile(path, ['x'.repeat(1000)]));

  expect(
    planBatches(files, { numberedDiff: (file) => showDiff(file).text, riskOf: () => undefined }, 700).batches.map(
      ({ pieces }) => pathsOf(pieces),
    ),
  ).toEqual([
    ['lib/cart.js', 'test/cart.test.js'],
    ['lib/io.c', 'lib/io.h'],
    ['lib/user.py', 'tests/test_user.py'],
  ]);
});
