import { appendFileSync, cpSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { modelThat, pragent, reviewLite } from '@pragent/testing/pragent';
import { anOutcomeRecord, jsonLines } from '@pragent/testing/record-factories';
import { BUG, CART, repoWithBug, skillArgs } from '@pragent/testing/samples';
import { filesSent, reporting, submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const NIT = {
  ...BUG,
  line: 1,
  quote: "import { priceOf } from './prices.js';",
  severity: 'suggestion',
  category: 'style',
  title: 'Sort imports',
};
const TIP = { ...NIT, line: 8, quote: 'return sum;', category: 'money', title: 'Round the sum' };
const usage = { input: 1000, output: 100 };
const billed = (script) => (request) => ({ ...script(request), usage });

async function recorded(repo, script, folder = tempDir(), ...args) {
  const options = { args: ['--runs-dir', folder, ...args], protocol: 'anthropic-messages' };
  return { folder, ...(await reviewLite(repo, billed(script), options)) };
}

async function replay(folder, script, args, cwd) {
  const model = await modelThat(billed(script));
  const run = await pragent(['replay', '--runs-dir', folder, ...args], { cwd, env: model.env('anthropic-messages') });
  return { ...run, requests: model.requests };
}

it('sends the original request after the branch, the config and the instructions have moved on', async () => {
  const repo = repoWithBug({ 'AGENTS.md': 'Sums are in cents.', '.pragent/config.yml': 'language: de\n' });
  const first = await recorded(repo, () => submit());
  const history = readFileSync(join(first.folder, 'runs.jsonl'), 'utf8');
  repo.commit({ ...CART.before, 'AGENTS.md': 'Sums are in euros.', '.pragent/config.yml': null, 'new.js': 'go();\n' });
  const { requests, code } = await replay(first.folder, () => submit(), ['last']);

  expect(code).toBe(0);
  expect(requests[0].prompt).toContain('index <= items.length');
  expect(requests.map(({ raw }) => raw)).toEqual(first.requests.map(({ raw }) => raw));
  expect(readFileSync(join(first.folder, 'runs.jsonl'), 'utf8')).toBe(history);
});

it('shows what another model gains and loses, what people thought of it, and the cost', async () => {
  const repo = repoWithBug();
  const { folder, result, skill } = await recorded(repo, reporting([BUG, NIT]));
  const signals = [
    [0, 'thumbs_down', '2026-01-01'],
    [0, 'fixed', '2026-01-02'],
    // Collecting it again does not make it the later one.
    [0, 'thumbs_down', '2026-01-03'],
    [1, 'thumbs_down', '2026-01-03'],
  ].map(([index, outcome, day]) => {
    const finding = { repo: basename(repo.dir), pr: null, fingerprint: skill.findings[index].fingerprint };
    return anOutcomeRecord({ ...finding, outcome, outcome_id: index + outcome, collected_at: `${day}T00:00:00Z` });
  });
  appendFileSync(join(folder, 'runs.jsonl'), jsonLines(signals));
  const reworded = {
    ...BUG,
    line: 6,
    quote: 'sum += priceOf(items[index]);',
    severity: 'suggestion',
    title: 'Undefined',
  };
  const { stdout, requests } = await replay(folder, reporting([reworded, TIP]), [
    result.run_id,
    '--model=claude-haiku-4-5',
  ]);

  expect(requests.map(({ model }) => model)).toEqual(['claude-haiku-4-5']);
  expect(stdout.split('\n').slice(1)).toEqual([
    '  Before: claude-sonnet-5, has_blocking_issues, $0.0090',
    '  Now:    claude-haiku-4-5, no_blocking_issues, $0.0015',
    '  + gained  src/cart.js:8 Round the sum (suggestion; code-review)',
    '  - lost    src/cart.js:1 Sort imports (suggestion; code-review; people rejected it)',
    '  = kept    src/cart.js:5 Loop reads past the last item (suggestion, was blocking; code-review; people',
    '  accepted it)',
    '',
    'Total of 1 run',
    '  Gained 1',
    '  Lost 1, of which people accepted 0 and rejected 1',
    '  Kept 1, of which people accepted 1 and rejected 0',
    '  From $0.0090 to $0.0015 (-83%)',
    '',
  ]);
});

it('back-tests a skill on the newest runs of many jobs, and says whose commits are gone', async () => {
  const folder = tempDir();
  const repos = ['old', 'gone', 'new'].map((name) => repoWithBug({}, { [`${name}.js`]: 'go();\n' }));
  for (const [index, repo] of repos.entries()) await recorded(repo, reporting([NIT]), join(folder, `job-${index}`));
  await pragent(['--runs-dir', folder], { cwd: repos[0].dir });
  rmSync(repos[1].dir, { recursive: true });
  const args = ['--last=2', '--format=json', ...skillArgs({ money: 'Check the rounding.' })];
  const { stdout, requests } = await replay(folder, reporting([TIP]), args);

  expect(requests.map(filesSent)).toEqual([expect.arrayContaining(['new.js'])]);
  expect(requests[0].prompt).toContain('Check the rounding.');
  expect(JSON.parse(stdout)).toMatchObject({
    replays: [
      { gained: [{ skill: 'money', title: TIP.title }], lost: [{ skill: 'code-review', title: NIT.title }] },
      { error: expect.stringMatching(`commits are gone .* \`git fetch origin ${repos[1].base} ${repos[1].head}\``) },
    ],
    total: { compared: 1, gained: { findings: 1 }, lost: { findings: 1 } },
  });
});

it('finds the commits in another clone, and does not count a failure as a loss', async () => {
  const [repo, clone] = [repoWithBug(), tempDir()];
  const { folder } = await recorded(repo, reporting([BUG]));
  cpSync(repo.dir, clone, { recursive: true });
  rmSync(repo.dir, { recursive: true });
  const { stdout, code } = await replay(folder, () => ({ status: 401 }), ['last', '--format=json'], clone);

  expect(code).toBe(3);
  expect(JSON.parse(stdout).replays).toMatchObject([
    { lost: [], unknown: [{ title: BUG.title }], failures: [expect.stringContaining('401')] },
  ]);
});

it('replays uncommitted work only while it is unchanged', async () => {
  const repo = repoWithBug();
  repo.write({ 'draft.js': 'first();\n' });
  const { folder } = await recorded(repo, () => submit(), tempDir(), '--uncommitted');
  expect((await replay(folder, () => submit(), ['last'])).requests.map(filesSent)).toEqual([['draft.js']]);

  repo.write({ 'draft.js': 'second();\n' });
  expect(await replay(folder, () => submit(), ['last'])).toMatchObject({
    code: 3,
    requests: [],
    stdout: expect.stringContaining('the work tree has changed since'),
  });
});
