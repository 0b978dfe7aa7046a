import { expect, it } from '@jest/globals';
import { stanceOf } from './stance';

const on = (day, outcome) => ({ outcome, collected_at: `2026-03-0${day}T10:00:00.000Z` });

it.each([
  [[], undefined],
  [[on(1, 'fixed')], 'accepted'],
  [[on(1, 'thumbs_up')], 'accepted'],
  [[on(1, 'resolved')], 'accepted'],
  [[on(1, 'thumbs_down')], 'rejected'],
  [[on(1, 'dismissed')], 'rejected'],
  [[on(1, 'thumbs_up'), on(2, 'dismissed')], 'rejected'],
  [[on(1, 'thumbs_down'), on(2, 'fixed')], 'accepted'],
  [[on(1, 'thumbs_down'), on(2, 'resolved')], 'rejected'],
  [[on(1, 'thumbs_up'), on(1, 'thumbs_down')], 'rejected'],
])('takes %j, in either order, for %s', (outcomes, stance) => {
  expect(stanceOf(outcomes)).toBe(stance);
  expect(stanceOf(outcomes.toReversed())).toBe(stance);
});
