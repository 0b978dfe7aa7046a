const SPECIALISTS = ['code-quality', 'docs-consistency', 'performance', 'security', 'tests'];
const TIERS = {
  trivial: { skills: ['triage'], model: 'claude-haiku-4-5', size: 0.02 },
  lite: { skills: ['code-review'], model: 'claude-sonnet-5', size: 0.6 },
  full: { skills: SPECIALISTS, model: 'claude-opus-5', size: 1 },
  oversized: { skills: ['code-review', ...SPECIALISTS], model: 'claude-opus-5', size: 3 },
};
const TIER_MIX = Object.entries({ trivial: 4, lite: 10, full: 5, oversized: 1 }).flatMap(([tier, weight]) =>
  Array(weight).fill(tier),
);
const CAUSES = ['timeout', 'timeout', 'timeout', 'provider_error', 'provider_error', 'budget_exceeded', 'no_answer'];
const NO_TOKENS = { in: 0, cached: 0, cache_write: 0, out: 0 };

/** An endless, seeded history in the shape that reviews write. Its figures say nothing of any real review. */
export function* inventedHistory({ repos, minutesApart = 1 }) {
  let state = 1;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const hex = (length) =>
    (random().toString(16).slice(2, 10).padEnd(8, '0') + state.toString(16)).padEnd(length, 'a').slice(0, length);

  function spending(name, { model, size }) {
    const scale = size * (0.3 + random() + random() ** 6 * 3);
    const [all, cached, out] = [60_000, 30_000 + 20_000 * random(), 1500].map((tokens) => Math.round(tokens * scale));
    return {
      name,
      model,
      tokens: { in: all, cached, cache_write: all - cached, out },
      cost_usd: Math.round(cached * 0.5 + (all - cached) * 6.25 + out * 25) / 1e6,
      latency_ms: Math.round(35_000 * scale),
      failures: random() < 0.02 ? [pick(CAUSES)] : [],
    };
  }

  function* findingsOf(common, { name: skill, model }, at) {
    while (skill !== 'triage' && random() < 0.6) {
      const confidence = pick([0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]);
      const finding = {
        skill,
        fingerprint: hex(12),
        severity: random() < 0.15 ? 'blocking' : 'suggestion',
        confidence,
      };
      const place = { file: 'src/orders/checkout.ts', line: 42, category: 'correctness' };
      const fate = { verified: null, fate: 'posted', reason: null };
      yield { type: 'finding', ...common, ...finding, ...place, title: 'The retry loses the order id', ...fate };
      if (random() > 0.2) continue;
      const noise = 0.4 + 0.3 * ((SPECIALISTS.indexOf(skill) + 2) % 4);
      const outcome = pick(random() < noise * (1 - confidence) ? ['thumbs_down', 'dismissed'] : ['fixed', 'thumbs_up']);
      yield {
        type: 'finding_outcome',
        ...common,
        outcome_id: hex(24),
        collected_at: at,
        ...finding,
        model,
        outcome,
        by: 'dev',
      };
    }
  }

  for (let index = 0, time = Date.UTC(2026, 0, 1); ; index++) {
    const isWeekend = new Date(time).getUTCDay() % 6 === 0;
    time += Math.round(2 * random() * minutesApart * 60_000 * (isWeekend ? 5 : 1));
    const [at, tier] = [new Date(time).toISOString(), pick(TIER_MIX)];
    const run_id = `${hex(8)}-0000-4000-8000-${String(index).padStart(12, '0')}`;
    const common = { schema_version: 1, run_id, repo: repos[Math.floor(random() ** 2 * repos.length)], pr: index };
    const paid = TIERS[tier].skills.map((name) => spending(name, TIERS[tier]));
    const rules = { name: 'rules', model: null, tokens: NO_TOKENS, cost_usd: 0, latency_ms: 40, failures: [] };
    const sum = (valueOf) => paid.reduce((total, skill) => total + valueOf(skill), 0);
    const failures = paid.flatMap((skill) => skill.failures);
    const findings = paid.flatMap((skill) => [...findingsOf(common, skill, at)]);
    const posted = findings.filter(({ type }) => type === 'finding').length;
    yield {
      type: 'run',
      ...common,
      started_at: at,
      base: hex(40),
      commit: hex(40),
      tier,
      tier_reason: 'rule:lines',
      analyzers: [...TIERS[tier].skills, 'rules'],
      tokens: Object.fromEntries(Object.keys(NO_TOKENS).map((kind) => [kind, sum(({ tokens }) => tokens[kind])])),
      cost_usd: Number(sum((skill) => skill.cost_usd).toFixed(6)),
      latency_ms: 900 + Math.max(...paid.map((skill) => skill.latency_ms)),
      findings: { total: posted, posted, suppressed: 0 },
      verdict: failures.length > 0 ? 'failed' : 'no_blocking_issues',
      failures,
      skills: [...paid, rules],
      models: Object.fromEntries(paid.map(({ name, model }) => [name, model])),
      pragent_version: '0.1.0',
      profile_hash: null,
    };
    yield* findings;
  }
}
