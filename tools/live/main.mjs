// `npm run test:live [-- FLAGS]` checks the built executable against the provider that the variables name.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureBuilt, executable } from '../setup/workspace.mjs';

const CEILING_USD = 1;

const checkout = (amount) => `import { charge } from './payments.js';

export function checkout(cart, card) {
  const cents = cart.reduce((sum, item) => sum + item.cents, 0);
  return charge(card, ${amount});
}
`;

/** The unit shows only in a file outside the change, so the model has to use a tool. */
const BEFORE = {
  'checkout.js': checkout('cents / 100'),
  'payments.js':
    '/** The amount is in dollars. */\nexport const charge = (card, dollars) => card.debit({ dollars });\n',
};
const CHANGE = { 'checkout.js': checkout('cents') };

await ensureBuilt();
const folder = mkdtempSync(join(tmpdir(), 'pragent-live-'));
const [repo, runs] = [join(folder, 'shop'), join(folder, 'runs')];
try {
  process.exitCode = check(process.argv.slice(2));
} finally {
  rmSync(folder, { recursive: true, force: true });
}

function pragent(...args) {
  const env = { ...process.env, PRAGENT_RUNS_DIR: runs, PRAGENT_RUNS_KEEP_DAYS: '1' };
  return spawnSync(process.execPath, [executable, ...args], { cwd: process.env.INIT_CWD, env, encoding: 'utf8' });
}

function commit(files) {
  const git = (...args) => execFileSync('git', ['-C', repo, ...args]);
  const settings = ['user.name=pragent', 'user.email=pragent@example.com', 'commit.gpgSign=false'];
  for (const [name, text] of Object.entries(files)) writeFileSync(join(repo, name), text);
  git('init', '--quiet', '--initial-branch=main');
  git('add', '.');
  git(...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '--no-verify', '--message=Change');
}

function check(flags) {
  mkdirSync(repo);
  [BEFORE, CHANGE].forEach(commit);
  const review = ['--repo-path', repo, '--base=HEAD~1', '--skill=code-review', `--max-cost=${CEILING_USD}`, ...flags];

  const plan = pragent(...review, '--dry-run');
  if (plan.status !== 0) {
    console.error(`Nothing was tested. This needs a provider's key, such as ANTHROPIC_API_KEY.\n${plan.stderr.trim()}`);
    return 2;
  }
  console.log(`This calls a real model. The review spends at most $${CEILING_USD}.`);
  const doctor = pragent('doctor', '--test', '--repo-path', repo, ...flags);
  if (!report('Each model calls a tool and takes its result', doctor.status === 0, doctor.stdout + doctor.stderr))
    return 1;

  const reviewed = pragent(...review, '--format=json');
  if (!report('A review gives a result', reviewed.status === 0, reviewed.status === 0 ? '' : reviewed.stderr)) return 1;
  const {
    skills: [skill],
    cost_usd: cost,
  } = JSON.parse(reviewed.stdout);
  const blocker = skill.findings.find(({ severity, file }) => severity === 'blocking' && file === 'checkout.js');
  const { input, cache_read: read, cache_write: written, output } = skill.tokens;
  const passed = [
    report('Every file was reviewed', skill.failures.length === 0, skill.failures[0]?.message),
    report('The planted bug blocks, at its line', blocker?.line <= 5 && blocker.end_line >= 5, blocker?.title),
    report('A second run verified it', blocker?.verified === true),
    report('The provider reported its usage', input + read + written > 0 && output > 0, JSON.stringify(skill.tokens)),
    report('The ceiling held', (cost ?? 0) <= CEILING_USD, cost === null ? 'The price is unknown.' : `$${cost}`),
  ];
  return passed.every(Boolean) ? 0 : 1;
}

function report(claim, holds, detail = '') {
  console.log(`${holds ? '✔' : '✖'} ${claim}${detail.trim() && `\n${detail.trim().replace(/^/gm, '    ')}`}`);
  return holds;
}
