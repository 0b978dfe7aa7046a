import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { splitRecords } from './split-records';

it('gives the same records wherever the chunks end', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 6 }));
  const property = fc.asyncProperty(
    chunks,
    fc.constantFrom('\n', '\nab'),
    fc.nat(8),
    async (texts, separator, keep) => {
      const records = [];
      for await (const { bytes, cut } of splitRecords(
        texts.map((text) => Buffer.from(text)),
        separator,
        keep,
      )) {
        records.push([bytes.toString(), cut]);
      }

      const whole = texts.join('').split(separator);
      if (whole.at(-1) === '') whole.pop();
      expect(records).toEqual(whole.map((record) => [record.slice(0, keep), record.length > keep]));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
