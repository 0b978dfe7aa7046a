import { randomUUID } from 'node:crypto';

const COMMON = { schema_version: 1, repo: 'acme/shop', pr: 7 };
const SPENT = {
  tokens: { in: 1000, cached: 600, cache_write: 400, out: 100 },
  cost_usd: 0.25,
  latency_ms: 12_000,
  failures: [],
};

export const aSpending = (overrides = {}) => ({ name: 'security', model: 'big', ...SPENT, ...overrides });

/** With the fields that `stats` reads. */
export const aRunRecord = (overrides = {}) => ({
  type: 'run',
  ...COMMON,
  run_id: randomUUID(),
  started_at: '2026-02-01T10:00:00.000Z',
  tier: 'lite',
  ...SPENT,
  skills: [aSpending()],
  ...overrides,
});

export const anOutcomeRecord = (overrides = {}) => ({
  type: 'finding_outcome',
  ...COMMON,
  run_id: randomUUID(),
  outcome_id: randomUUID(),
  collected_at: '2026-02-02T10:00:00.000Z',
  skill: 'security',
  model: 'big',
  fingerprint: randomUUID().slice(-12),
  severity: 'suggestion',
  confidence: 0.8,
  outcome: 'fixed',
  by: null,
  ...overrides,
});

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
