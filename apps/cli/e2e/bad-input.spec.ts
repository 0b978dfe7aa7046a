import { execFileSync } from 'node:child_process';
import { expect, it } from '@jest/globals';
import { newRepo } from '@pragent/testing/git-repo';
import { modelThat, pragent } from '@pragent/testing/pragent';
import { repoWithBug, skillArgs } from '@pragent/testing/samples';
import { submit } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const repo = repoWithBug();
const NO_MODEL = { PRAGENT_MODEL: '', PRAGENT_BASE_URL: '', PRAGENT_API_KEY: '' };
const skillWith = (frontMatter) => skillArgs({ team: `---\n${frontMatter}\n---\nLook.` });
const configured = (text) => repoWithBug({ '.pragent/config.yml': text }).dir;

function repoWithFiles(count) {
  const many = newRepo();
  many.commit({ 'a.txt': 'a\n' });
  const blob = many.git('rev-parse', 'HEAD:a.txt');
  const input = Array.from({ length: count }, (_, index) => `100644 ${blob}\tfile${index}\n`).join('');
  execFileSync('git', ['update-index', '--index-info'], { cwd: many.dir, input });
  many.git('commit', '--quiet', '--message', 'Add many files');
  return many.dir;
}

it.each([
  ['no repository', { cwd: tempDir() }, 3, /not in a git repository; run pragent inside/],
  ['an unknown base', { args: ['--base=nope'] }, 3, /nope is not a commit here; check --base/],
  ['too many files', { cwd: repoWithFiles(20_001), args: ['--base=HEAD~1'] }, 3, /20,000/],
  [
    'a folder as a pattern',
    { args: skillWith('name: team\npaths: [api/]') },
    2,
    /team\.md, line 3: paths: .*never match.*"api\/\*\*"/,
  ],
  ['an unquoted star', { args: skillWith('paths:\n  - *.go') }, 2, /line 3: put quotes/],
  ['an oversized skill', { args: skillArgs({ big: 'x'.repeat(1_100_000) }) }, 2, /limit of 1 MB/],
  ['an unknown skill', { args: ['--skill=code-reveiw'] }, 2, /no skill "code-reveiw".*code-review/],
  [
    'a duration without a unit',
    { env: { PRAGENT_TIMEOUT: '600' } },
    2,
    /PRAGENT_TIMEOUT="600" is not a duration such as 90s/,
  ],
  [
    'the same under the older prefix',
    { env: { PERGENT_MAX_TURNS: '2.5' } },
    2,
    /PERGENT_MAX_TURNS="2.5" is not a whole number/,
  ],
  ['no concurrency', { args: ['--concurrency=0'] }, 2, /--concurrency="0" is not a whole number of at least 1/],
  ['a missing key', { env: { ...NO_MODEL, PRAGENT_PROVIDER: 'anthropic' } }, 2, /no key.*ANTHROPIC_API_KEY/],
  [
    'a skill without a model',
    { env: NO_MODEL, args: ['--skill=code-review'] },
    2,
    /needs a model; set ANTHROPIC_API_KEY/,
  ],
  [
    'a CI job without a model',
    { env: { ...NO_MODEL, GITLAB_CI: 'true' }, args: ['--base=main'] },
    2,
    /no model .* CI job/,
  ],
  [
    'an unknown config key',
    { cwd: configured('language: de\nbase_url: x\n') },
    2,
    /config\.yml, line 2: base_url: unknown key/,
  ],
  [
    'a wrong layout',
    { cwd: configured('comment:\n  layout: [summary]\n') },
    2,
    /line 2: comment\.layout: "findings" is missing/,
  ],
  ['an unknown flag', { args: ['--bsae'] }, 2, /unknown option.*--base/],
  ['an unknown command', { args: ['reveiw'] }, 2, /"reveiw" is neither a command nor a flag/],
])(
  'answers %s with one line, before any model call',
  async (_, { args = [], env, cwd = repo.dir }, exitCode, message) => {
    const model = await modelThat(() => submit());
    const { code, stdout, stderr } = await pragent(args, { cwd, env: { ...model.env(), ...env } });

    expect(stderr).toMatch(/^pragent: .*\n$/);
    expect(stderr).toMatch(message);
    expect([code, stdout, model.requests]).toEqual([exitCode, '', []]);
  },
);

it('does not read a variable whose flag is given', async () => {
  const { code } = await pragent(['--timeout=1m30s'], { cwd: repo.dir, env: { PRAGENT_TIMEOUT: '600' } });

  expect(code).toBe(0);
});

it('points at uncommitted work when the branch has no commits of its own', async () => {
  const fresh = newRepo();
  fresh.commit({ 'a.js': '1\n' });
  fresh.write({ 'a.js': '2\n' });
  const { stdout, stderr } = await pragent([], { cwd: fresh.dir });

  expect(stdout).toContain('Nothing to review');
  expect(stderr).toContain('Pass --uncommitted');
});
