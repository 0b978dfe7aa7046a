import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyOf, repoWithChange } from './git-repo';
import { tempDir } from './temp-dir';

const cart = (condition) => `import { priceOf } from './prices.js';

export function total(items) {
  let sum = 0;
  for (let index = 0; ${condition}; index++) {
    sum += priceOf(items[index]);
  }
  return sum;
}
`;

export const CART = {
  before: {
    'src/cart.js': cart('index < items.length'),
    'src/prices.js': 'export const priceOf = (item) => item.cents;\n',
  },
  change: { 'src/cart.js': cart('index <= items.length') },
};

let plain;

/** A branch whose loop runs one step too far, on line 5 of `src/cart.js`. */
export const repoWithBug = (before, change) =>
  before || change
    ? repoWithChange({ ...CART.before, ...before }, { ...CART.change, ...change })
    : copyOf((plain ??= repoWithChange(CART.before, CART.change)));

export const BUG = {
  file: 'src/cart.js',
  line: 5,
  quote: 'for (let index = 0; index <= items.length; index++) {',
  severity: 'blocking',
  category: 'correctness',
  confidence: 0.95,
  title: 'Loop reads past the last item',
  explanation: 'The last pass hands `undefined` to `priceOf`, which throws.',
  suggested_fix: 'Compare with `<`.',
  suggestion: '  for (let index = 0; index < items.length; index++) {',
};

/** Put together here, so that no scanner takes this file for a leak. */
export const FAKE_TOKEN = ['ghp', 'Zx9Qm2Lk7Vb4Nc8Rt5Yw1Hs6Df3Gj0PaEuIo'].join('_');

export const numberedLines = (count, name = 'value') =>
  Array.from({ length: count }, (_, index) => `export const ${name}${index} = compute(${index});\n`).join('');

/** Writes a file outside any repository, and gives its path. */
export function fileWith(name, content) {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

export const skillArgs = (skills) =>
  Object.entries(skills).flatMap(([name, text]) => ['--skill', fileWith(`${name}.md`, text)]);
