import { expect, it } from '@jest/globals';
import { readSince } from './counter';

const NOW = Date.parse('2026-03-31T12:00:00Z');

it.each([
  ['30d', '2026-03-01T12:00:00.000Z'],
  ['12H', '2026-03-31T00:00:00.000Z'],
  ['2w', '2026-03-17T12:00:00.000Z'],
  ['2026-02-28', '2026-02-28T00:00:00.000Z'],
  ['2026-02-28T09:00:00+02:00', '2026-02-28T07:00:00.000Z'],
])('reads %s', (text, moment) => {
  expect(new Date(readSince(text, NOW)).toISOString()).toBe(moment);
});

it.each(['', '30', '6m', '-3d', '99999999999d', '01/02/2026', '2026-02-30', '2026-02-28T09:00:00'])(
  'refuses %j, and does not guess',
  (text) => {
    expect(() => readSince(text, NOW)).toThrow(/^--since takes a date such as .* or an age such as/);
  },
);
