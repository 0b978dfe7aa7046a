import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { isLocatedAt, pairUp } from './score';

const place = (line, endLine = line, rest = {}) => ({ file: 'a.js', side: 'head', line, endLine, ...rest });

it.each([
  [place(9), true],
  [place(8), false],
  [place(13), true],
  [place(14, 20), false],
  [place(1, 20), true],
  [place(null), false],
  [place(10, 10, { side: 'base' }), false],
  [place(10, 10, { file: 'b.js' }), false],
  [place(null, null, { file: 'whole.js' }), true],
])('says whether %j is at lines 10 to 12, or in whole.js: %s', (finding, isAt) => {
  const places = [place(10, 12), place(null, null, { file: 'whole.js' })];
  expect(isLocatedAt(finding, { issue: '', places })).toBe(isAt);
});

it('pairs up as many as trying every way would', () => {
  const labels = [0, 1, 2, 3, 4];
  const most = ([fitting, ...rest], taken) =>
    fitting
      ? Math.max(
          most(rest, taken),
          ...fitting.filter((label) => !taken.includes(label)).map((label) => 1 + most(rest, [...taken, label])),
        )
      : 0;
  const property = fc.property(fc.array(fc.subarray(labels), { maxLength: 6 }), (fitting) => {
    const fits = (finding, label) => fitting[finding].includes(label);
    const pairs = pairUp([...fitting.keys()], labels, fits);

    expect([...pairs].every(([label, finding]) => fits(finding, label))).toBe(true);
    expect([pairs.size, new Set(pairs.values()).size]).toEqual(Array(2).fill(most(fitting, [])));
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
