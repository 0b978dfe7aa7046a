import { describe, expect, it } from '@jest/globals';
import { aRunRecord, anOutcomeRecord, aSpending } from '@pragent/testing/record-factories';
import fc from 'fast-check';
import { StatsCounter } from './counter';

function reportOf(records, query = {}) {
  const counter = new StatsCounter({ by: 'repo', ...query });
  for (const record of records) {
    if (record.type === 'run') counter.addRun(record);
    else counter.addOutcome(record);
  }
  return counter.report();
}

const tokens = (all, cached) => ({ in: all, cached, cache_write: 10, out: 5 });
const row = ({ name, runs, cost_usd, unpriced_runs }) => [name, runs, cost_usd, unpriced_runs];

const RUNS = [
  aRunRecord({
    started_at: '2026-01-31T23:59:59.000Z',
    tier: 'full',
    cost_usd: 0.3,
    latency_ms: 40_000,
    tokens: tokens(3000, 1500),
    failures: ['timeout', 'timeout', 'no_answer'],
    skills: [
      aSpending({ name: 'security', model: 'big', cost_usd: 0.1, latency_ms: 30_000, failures: ['timeout'] }),
      aSpending({ name: 'tests', model: 'big', cost_usd: 0.2, latency_ms: 38_000, failures: ['timeout', 'no_answer'] }),
    ],
  }),
  aRunRecord({
    started_at: '2026-02-01T00:00:00.000Z',
    cost_usd: 0.6,
    latency_ms: 10_000,
    tokens: tokens(500, 0),
    skills: [
      aSpending({ name: 'security', model: 'big', cost_usd: 0.59, latency_ms: 9000 }),
      aSpending({ name: 'triage', model: 'small', cost_usd: 0.01, latency_ms: 0 }),
    ],
  }),
  aRunRecord({
    // Still February in UTC.
    started_at: '2026-03-01T01:00:00+02:00',
    repo: 'acme/lab',
    tier: null,
    cost_usd: null,
    latency_ms: 20_000,
    tokens: tokens(1500, 500),
    failures: ['timeout'],
    skills: [aSpending({ name: 'tests', model: 'home-made', cost_usd: null, failures: ['timeout'] })],
  }),
];

describe('runs', () => {
  it('add up, and an unknown cost is no part of the average', () => {
    expect(reportOf(RUNS).total).toEqual({
      runs: 3,
      cost_usd: 0.9,
      cost_per_run_usd: 0.45,
      unpriced_runs: 1,
      latency_ms: { p50: 20_000, p95: 40_000 },
      tokens: { in: 5000, cached: 2000, cache_write: 30, out: 15 },
      cache_share: 0.4,
      tiers: { trivial: 0, lite: 1, full: 1, oversized: 0, none: 1 },
      failed_runs: 2,
      failures: { timeout: 2, no_answer: 1 },
      feedback: { accepted: 0, rejected: 0, false_positive_rate: null },
    });
  });

  // prettier-ignore
  it.each([
    ['repo', [['acme/shop', 2, 0.9, 0], ['acme/lab', 1, null, 1]]],
    ['skill', [['security', 2, 0.69, 0], ['tests', 2, 0.2, 1], ['triage', 1, 0.01, 0]]],
    ['model', [['big', 2, 0.89, 0], ['small', 1, 0.01, 0], ['home-made', 1, null, 1]]],
    ['month', [['2026-01', 1, 0.3, 0], ['2026-02', 2, 0.6, 1]]],
  ])('group by %s', (by, rows) => {
    expect(reportOf(RUNS, { by }).groups.map(row)).toEqual(rows);
  });

  it('give a model the time of its slowest skill, and triage no time', () => {
    const [big, small] = reportOf(RUNS, { by: 'model' }).groups;

    expect(big).toMatchObject({ latency_ms: { p50: 9000, p95: 38_000 }, failures: { timeout: 1, no_answer: 1 } });
    expect(small.latency_ms).toBeNull();
  });

  it('rank latencies by number, to three digits', () => {
    const runs = Array.from({ length: 200 }, (_, index) => aRunRecord({ latency_ms: (index + 1) * 777 }));

    // The 100th is 77,700 and the 190th 147,630.
    expect(reportOf(runs).total.latency_ms).toEqual({ p50: 77_700, p95: 148_000 });
  });

  it.each(['repo', 'skill', 'model', 'month'])('count only what a superseded one spent, by %s', (by) => {
    const stopped = { latency_ms: 900_000, failures: ['cancelled'] };
    const superseded = aRunRecord({ ...stopped, superseded: true, tier: null, skills: [aSpending(stopped)] });
    const { total, groups, days } = reportOf([aRunRecord(), superseded], { by });

    expect(total).toEqual({
      ...reportOf([aRunRecord()]).total,
      runs: 2,
      superseded_runs: 1,
      cost_usd: 0.5,
      tokens: { in: 2000, cached: 1200, cache_write: 800, out: 200 },
    });
    expect(groups).toEqual([{ name: expect.any(String), ...total }]);
    expect(days).toMatchObject([{ runs: 2, cost_usd: 0.5 }]);
  });

  it('count from the very moment of `since`', () => {
    expect(reportOf(RUNS, { since: Date.UTC(2026, 1, 1) }).days).toEqual([
      { date: '2026-02-01', runs: 1, cost_usd: 0.6, unpriced_runs: 0 },
      { date: '2026-02-28', runs: 1, cost_usd: null, unpriced_runs: 1 },
    ]);
  });
});

const on = (day) => `2026-02-0${day}T12:00:00.000Z`;

const OUTCOMES = [
  // Liked, then dismissed. Collecting the thumbs-up again later does not bring it back.
  anOutcomeRecord({ fingerprint: 'a', outcome: 'thumbs_up', outcome_id: 'liked', collected_at: on(1) }),
  anOutcomeRecord({ fingerprint: 'a', outcome: 'dismissed', collected_at: on(2) }),
  anOutcomeRecord({ fingerprint: 'a', outcome: 'thumbs_up', outcome_id: 'liked', collected_at: on(3) }),
  // The same code in another pull request, repository or skill is another finding.
  anOutcomeRecord({ fingerprint: 'a', pr: 8, collected_at: on(4) }),
  anOutcomeRecord({ fingerprint: 'a', repo: 'acme/other', collected_at: on(4) }),
  anOutcomeRecord({ fingerprint: 'a', skill: 'tests', collected_at: on(4) }),
  // Two people agree.
  anOutcomeRecord({ fingerprint: 'b', outcome: 'thumbs_up', by: 'one', collected_at: on(1) }),
  anOutcomeRecord({ fingerprint: 'b', outcome: 'thumbs_up', by: 'two', collected_at: on(1) }),
];

describe('feedback', () => {
  it('counts each finding once', () => {
    const { total, skills, groups } = reportOf(OUTCOMES);

    expect(total.feedback).toEqual({ accepted: 4, rejected: 1, false_positive_rate: 0.2 });
    expect(skills).toMatchObject([
      { name: 'security', accepted: 3, rejected: 1, false_positive_rate: 0.25 },
      { name: 'tests', accepted: 1, rejected: 0, false_positive_rate: 0 },
    ]);
    expect(groups).toMatchObject([
      { name: 'acme/other', runs: 0, feedback: { accepted: 1, rejected: 0 } },
      { name: 'acme/shop', runs: 0, feedback: { accepted: 3, rejected: 1 } },
    ]);
  });

  it('dates a finding by the outcome that decided it', () => {
    const since = (day) => reportOf(OUTCOMES, { since: Date.parse(on(day)) }).total.feedback;

    expect(since(2)).toMatchObject({ accepted: 3, rejected: 1 });
    expect(since(3)).toMatchObject({ accepted: 3, rejected: 0 });
  });
});

it('gives the same report for any order and any repeats', () => {
  const records = [...RUNS, ...OUTCOMES];
  const thrice = [...records, ...records, ...records];
  const shuffled = fc.shuffledSubarray(thrice, { minLength: thrice.length });
  const property = fc.property(shuffled, fc.constantFrom('repo', 'skill', 'model', 'month'), (mixed, by) => {
    expect(JSON.stringify(reportOf(mixed, { by }))).toBe(JSON.stringify(reportOf(records, { by })));
  });

  fc.assert(property, { seed: 7, numRuns: 60 });
});
