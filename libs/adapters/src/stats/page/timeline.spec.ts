import { expect, it } from '@jest/globals';
import { axisTop, timelineOf } from './charts';

const timeline = (...dates) => timelineOf(dates.map((date) => ({ date, runs: 2, cost_usd: 1.5, unpriced_runs: 0 })));
const costs = ({ periods }) => Object.fromEntries(periods.map(({ date, cost_usd: usd }) => [date, usd]));

it('shows the days without a run', () => {
  expect(costs(timeline('2026-02-27', '2026-03-01'))).toEqual({
    '2026-02-27': 1.5,
    '2026-02-28': 0,
    '2026-03-01': 1.5,
  });
});

it('turns to months past a quarter, and stops at five years', () => {
  const months = costs(timeline('2025-12-01', '2025-12-31', '2026-03-31'));

  expect(months).toEqual({ '2025-12': 3, '2026-01': 0, '2026-02': 0, '2026-03': 1.5 });
  expect(timeline('1970-01-01', '2026-03-31').periods).toHaveLength(60);
});

it.each([
  [0, 1, 2],
  [3, 1, 4],
  [40, 1, 40],
  [170, 1, 200],
  [0.003, 0.01, 0.02],
])('ends an axis for %d, in steps of %d, at %d', (value, least, top) => {
  expect(axisTop(value, least)).toBe(top);
});
