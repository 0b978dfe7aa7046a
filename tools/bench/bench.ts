import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { startScriptedModel } from '../testing/scripted-model';
import { measure, median } from './measure';
import { serverBench } from './server';
import { tierCosts } from './tier-costs';
import { generateChange, WORKLOADS } from './workloads';

/** Answers at once: one read, one grep, then one finding. */
function instantModel({ step, prompt }) {
  const [, file] = /^FILE (.*?) \(/m.exec(prompt);
  const finding = { file, line: 1, severity: 'suggestion', title: 'A finding', explanation: 'From the benchmark.' };
  const calls = [
    { name: 'read_file', args: { path: file } },
    { name: 'grep', args: { pattern: 'reply' } },
    { name: 'submit_review', args: { findings: [finding] } },
  ];
  return { calls: [calls[step - 1]] };
}

const ONE_PASS = ['--skill=code-review', '--skill=rules', '--max-cost=none'];

async function reviewOnce(executable, { repo, base, head }, script, flags, { protocol, env } = {}) {
  const model = await startScriptedModel(script);
  const args = ['--repo-path', repo, '--base', base, '--head', head, '--format=json', ...flags];
  const run = await measure(process.execPath, [executable, ...args], {
    env: { PATH: process.env.PATH, ...model.env(protocol), ...env },
  }).finally(() => model.close());
  const result = JSON.parse(run.stdout);
  if (result.verdict === 'failed') throw new Error(`The review failed: ${run.stdout}`);
  return { ...run, result, requests: model.requests };
}

const OPTIONS = {
  only: { type: 'string' },
  repo: { type: 'string' },
  runs: { type: 'string', default: '5' },
  reviews: { type: 'string', default: '1000' },
} as const;

export async function bench(root, args) {
  const { values } = parseArgs({ args, options: OPTIONS });
  const executable = join(root, 'dist/pragent.js');
  if (![undefined, 'cli', 'server'].includes(values.only)) throw new Error('--only takes cli or server.');
  if (values.only !== 'server') await cliBench(executable, values);
  if (values.only !== 'cli') await serverBench(executable, Number(values.reviews), instantModel);
}

async function cliBench(executable, values) {
  const scratch = mkdtempSync(join(tmpdir(), 'pragent-bench-'));
  // Keeps the benchmark's reviews out of the user's run history.
  const review = (change, script, flags, { protocol, env } = {}) =>
    reviewOnce(executable, change, script, flags, {
      protocol,
      env: { ...env, PRAGENT_RUNS_DIR: join(scratch, 'runs') },
    });
  const rows = {};
  let costs;
  try {
    for (const workload of WORKLOADS) {
      const change = values.repo
        ? { ...workload, repo: resolve(process.env.INIT_CWD ?? '.', values.repo) }
        : generateChange(join(scratch, workload.name), workload);
      const runs = [];
      while (runs.length < Number(values.runs)) runs.push(await review(change, instantModel, ONE_PASS));
      rows[workload.name] = {
        seconds: Number(median(runs.map(({ seconds }) => seconds)).toFixed(2)),
        'peak MB': Math.round(median(runs.map(({ megabytes }) => megabytes))),
        'files sent': runs[0].result.skills[0].files.reviewed.length,
        requests: runs[0].requests.length,
        'KB sent': Math.round(runs[0].requests.reduce((sum, { raw }) => sum + Buffer.byteLength(raw), 0) / 1024),
      };
    }
    costs = await tierCosts(scratch, review);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  console.log(
    `${values.repo ? 'fastify' : 'Generated changes'}, median of ${values.runs} runs, on ${cpus().length} × ${cpus()[0].model}, Node ${process.version}`,
  );
  console.table(rows);
  console.log('Simulated bills of a scripted model on generated changes. They say nothing of review quality.');
  console.table(costs);
}
