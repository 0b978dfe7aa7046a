import { LLMock } from '@copilotkit/aimock';
import { describe, expect, it } from '@jest/globals';
import { resultSchema } from '@pragent/domain';
import { repoWithChange } from '@pragent/testing/git-repo';
import { pragent, reviewLite } from '@pragent/testing/pragent';
import { BUG, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { decide, isVerification, reporting, submit } from '@pragent/testing/scripts';

describe.each([
  ['Anthropic', { PRAGENT_PROVIDER: 'anthropic' }],
  ['OpenAI', { PRAGENT_PROVIDER: 'openai', PRAGENT_API: 'openai-responses' }],
  ['a compatible endpoint', { PRAGENT_MODEL: 'local-model' }],
])('through %s, as aimock speaks it', (_, provider) => {
  it('reads, greps, reports the bug, has it confirmed, and corrects its line', async () => {
    const calling = (name, args) => ({ toolCalls: [{ name, arguments: JSON.stringify(args) }] });
    const mock = new LLMock({ host: '127.0.0.1', port: 0 });
    mock.on({ toolName: 'submit_verification' }, calling('submit_verification', { real: true, reason: 'It throws.' }));
    mock.on(
      { toolResultContains: 'src/cart.js:6: sum += priceOf' },
      calling('submit_review', { findings: [{ ...BUG, line: 2 }] }),
    );
    mock.on({ toolResultContains: '1\texport const priceOf' }, calling('grep', { pattern: 'priceOf\\(' }));
    mock.on({ hasToolResult: false }, calling('read_file', { path: 'src/prices.js' }));
    await mock.start();

    const env = { ...provider, PRAGENT_BASE_URL: `${mock.url}/v1`, PRAGENT_API_KEY: 'key-for-aimock' };
    const { stdout, code } = await pragent(['--format=json', '--tier=lite'], { cwd: repoWithBug().dir, env }).finally(
      () => mock.stop(),
    );

    const result = resultSchema().parse(JSON.parse(stdout));
    expect(code).toBe(0);
    expect(result.verdict).toBe('has_blocking_issues');
    expect(result.skills.map(({ name }) => name)).toEqual(['code-review', 'rules']);
    expect(result.skills[0].findings).toMatchObject([{ file: 'src/cart.js', line: 5, end_line: 5, verified: true }]);
    expect(result.comment.markdown).toContain('src/cart.js:5');
  });
});

it('verifies in a fresh run that has the claim, and none of the reviewer’s words', async () => {
  const { requests } = await reviewLite(repoWithBug(), reporting([BUG], { summary: 'My own reasoning.' }));

  const [review, verification] = requests;
  expect(review.tools).toEqual(['read_file', 'grep', 'glob', 'list', 'read_diff', 'list_deps', 'submit_review']);
  expect(verification.tools).not.toContain('submit_review');
  expect(verification.step).toBe(1);
  expect(verification.prompt).toContain('src/cart.js, line 5');
  expect(verification.prompt).toContain('5 +   for (let index = 0; index <= items.length');
  expect(verification.raw).not.toContain('My own reasoning');
  expect(verification.system + review.system).not.toContain('cart');
});

it('suppresses a refuted blocker, and keeps the reason', async () => {
  const script = (request) => (isVerification(request) ? decide(false, 'priceOf allows it.') : submit([BUG]));
  const { result, skill } = await reviewLite(repoWithBug(), script);

  expect(result.verdict).toBe('no_blocking_issues');
  expect(skill.findings).toEqual([]);
  expect(skill.suppressed).toMatchObject([{ title: BUG.title, reason: 'refuted', detail: 'priceOf allows it.' }]);
});

it.each([
  ['an error', { status: 500 }],
  ['prose', { text: 'That is not real.' }],
  ['a cut-off refutation', { ...decide(false), stop: 'length' }],
  ['a decision without a boolean', { calls: [{ name: 'submit_verification', args: { real: null, reason: 'No.' } }] }],
])('lets a blocker stand unverified when its verifier answers with %s', async (_, answer) => {
  const { result, skill } = await reviewLite(repoWithBug(), (request) =>
    isVerification(request) ? answer : submit([BUG]),
  );

  expect(result.verdict).toBe('has_blocking_issues');
  expect(skill.findings).toMatchObject([{ verified: false }]);
  expect(skill.notes).toEqual([expect.stringContaining('stands unverified')]);
  expect(result.comment.markdown).toContain('unverified');
});

it('drops an invented suggestion, but sends an invented blocker to verification without a line', async () => {
  const invented = { ...BUG, quote: 'eval(input)' };
  const { skill } = await reviewLite(repoWithBug(), reporting([invented, { ...invented, severity: 'suggestion' }]));

  expect(skill.findings).toMatchObject([{ severity: 'blocking', line: null, suggestion: '', verified: true }]);
  expect(skill.suppressed).toMatchObject([{ severity: 'suggestion', reason: 'quote_not_found' }]);
});

it('shows two skills’ findings as one row, and verifies each', async () => {
  const script = (request) => {
    if (isVerification(request)) return decide(true);
    return submit([
      request.prompt.includes('Find crashes') ? BUG : { ...BUG, explanation: 'Totals fail.', confidence: 0.7 },
    ]);
  };
  const args = skillArgs({ crashes: 'Find crashes.', money: 'Find wrong totals.' });
  const { result, requests } = await reviewLite(repoWithBug(), script, { args });

  const [lead, duplicate] = result.skills.map(({ findings }) => findings[0]);
  expect(duplicate.duplicate_of).toBe(lead.fingerprint);
  expect(duplicate.fingerprint).not.toBe(lead.fingerprint);
  expect(requests.filter(isVerification)).toHaveLength(2);
  expect(result.comment.markdown).toMatch(/1 blocking issue\b[^]*The last pass[^]*Totals fail/);
});

it('keeps a fingerprint when the finding is reworded and its code moves', async () => {
  const repo = repoWithBug();
  const before = await reviewLite(repo, reporting([BUG]));
  repo.commit({ 'src/cart.js': `// Totals.\n\n${repo.git('show', 'HEAD:src/cart.js').replaceAll('  ', '\t')}\n` });
  const after = await reviewLite(repo, reporting([{ ...BUG, title: 'Off by one', quote: 'index <= items.length' }]));

  const [{ fingerprint }] = before.skill.findings;
  expect(fingerprint).toMatch(/^[0-9a-f]{12}$/);
  expect(after.skill.findings).toMatchObject([{ line: 7, fingerprint, id: fingerprint.slice(0, 6) }]);
});

it('applies the config’s gate and cap to suggestions, and never to a blocker', async () => {
  const repo = repoWithBug({ '.pragent/config.yml': 'min_confidence: 0.6\nmax_comments: 1\n' });
  const suggestion = (title, confidence) => ({ ...BUG, severity: 'suggestion', title, confidence });
  const findings = [
    suggestion('Likely', 0.7),
    suggestion('Sure', 0.9),
    suggestion('Doubtful', 0.5),
    { ...BUG, confidence: 0.1 },
  ];
  const { skill } = await reviewLite(repo, reporting(findings));

  expect(skill.findings.map(({ title }) => title)).toEqual([BUG.title, 'Sure']);
  expect(skill.suppressed).toMatchObject([
    { title: 'Likely', reason: 'max_comments' },
    { title: 'Doubtful', reason: 'low_confidence' },
  ]);
});

it('caps the confidence at 3 for a blocker and at 4 for a skipped lockfile', async () => {
  const repo = repoWithBug({}, { 'go.sum': 'a v1\n' });
  const blocked = await reviewLite(repo, reporting([BUG], { confidence: 5 }));
  const clean = await reviewLite(repo, reporting([], { confidence: 5 }));

  expect(blocked.skill.confidence).toBe(5);
  expect(blocked.result.comment.markdown).toContain('Confidence 3/5 (capped)');
  expect(clean.result.comment.markdown).toContain('No blocking issues · Confidence 4/5 (capped)');
});

it('shows a checklist by area, and notes a failed check that has no finding', async () => {
  const checks = [
    { section: 'Errors', name: 'Errors are logged', status: 'pass', detail: 'None are caught' },
    { section: 'Errors', name: 'Bounds hold', status: 'fail', detail: 'Line 5' },
  ];
  const args = skillArgs({ team: '## Errors\n- [ ] Errors are logged\n- [ ] Bounds hold' });
  const { result, skill } = await reviewLite(repoWithBug(), reporting([], { checks }), { args });

  expect(skill.checks).toEqual([{ batch: 1, dropped: 0, findings: 0, checks }]);
  expect(result.comment.markdown).toMatch(/#### Errors[^]*Bounds hold[^]*Errors are logged[^]*no matching finding/);
});

it('places a finding about removed code on the base side', async () => {
  const guard = '  if (!user.isAdmin) throw new Error("denied");\n';
  const source = (middle) => `export function wipe(user) {\n${middle}  db.drop();\n}\n`;
  const repo = repoWithChange({ 'admin.js': source(guard) }, { 'admin.js': source('') });
  const { skill, result } = await reviewLite(
    repo,
    reporting([{ ...BUG, file: 'admin.js', line: undefined, quote: guard }]),
  );

  expect(skill.findings).toMatchObject([{ side: 'base', line: 2, suggestion: '' }]);
  expect(result.comment.markdown).toContain('removed code');
});
