import { expect, it } from '@jest/globals';
import { anOutcomeRecord } from '@pragent/testing/record-factories';
import { feedbackOf, skillFeedback } from './feedback';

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
])('takes %j, in either order, for %s', (outcomes, feedback) => {
  expect(feedbackOf(outcomes)).toBe(feedback);
  expect(feedbackOf(outcomes.toReversed())).toBe(feedback);
});

const judged = (confidence, accepted, rejected, rest = {}) => [
  ...Array(accepted).fill(anOutcomeRecord({ confidence, outcome: 'fixed', ...rest })),
  ...Array(rejected).fill(anOutcomeRecord({ confidence, outcome: 'thumbs_down', ...rest })),
];
const feedbackOn = (...findings) => skillFeedback('security', findings.flat());

it('advises the lowest gate that leaves a fifth rejected, and says what it costs', () => {
  // From 0.55 up, 9 of 30 are rejected. From 0.65 up, 4 of 20.
  const { advice, false_positive_rate: rate } = feedbackOn(
    judged(0.5, 3, 7),
    judged(0.6, 5, 5),
    judged(0.65, 7, 3),
    judged(1, 9, 1),
  );

  expect(rate).toBe(0.4);
  expect(advice).toEqual({
    kind: 'raise',
    min_confidence: 0.65,
    kept: { accepted: 16, rejected: 4, false_positive_rate: 0.2 },
    hidden: { accepted: 8, rejected: 12, false_positive_rate: 0.6 },
  });
});

it('counts blockers in the rate, but not in the advice, since no gate holds them back', () => {
  const blockers = judged(0.5, 0, 10, { severity: 'blocking' });

  expect(feedbackOn(blockers, judged(0.9, 24, 6))).toMatchObject({
    false_positive_rate: 0.4,
    advice: { kind: 'keep' },
  });
  expect(feedbackOn(blockers, judged(0.9, 24, 5)).advice).toEqual({ kind: 'too_little_data', judged: 29, needed: 30 });
});

it.each([
  ['confidence says nothing', [judged(0.6, 10, 10), judged(0.9, 10, 10)], 'no_gate_helps'],
  ['a gate would keep nine', [judged(0.6, 10, 20), judged(0.9, 9, 0)], 'no_gate_helps'],
  ['a gate would keep ten', [judged(0.6, 10, 20), judged(0.9, 10, 0)], 'raise'],
  ['there is no model', [judged(1, 0, 40, { model: null })], 'not_gated'],
])('advises when %s', (_, findings, kind) => {
  expect(feedbackOn(...findings).advice.kind).toBe(kind);
});

it('puts a confidence on the edge of a band into that band', () => {
  const { suggestions_by_confidence: bands } = feedbackOn(
    [0.3, 0.69, 0.7, 0.9, 1].flatMap((each) => judged(each, 1, 0)),
  );

  expect(Object.fromEntries(bands.map(({ from, accepted }) => [from, accepted]))).toEqual({
    0.3: 1,
    0.6: 1,
    0.7: 1,
    0.9: 2,
  });
});
