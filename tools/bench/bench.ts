import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { startScriptedModel } from '../testing/scripted-model';
import { measure, median } from './measure';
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

async function reviewOnce(root, { repo, base, head }) {
  const model = await startScriptedModel(instantModel);
  const args = ['--repo-path', repo, '--base', base, '--head', head, '--max-cost=none', '--format=json'];
  const run = await measure(process.execPath, [join(root, 'dist/pragent.js'), ...args], {
    env: { PATH: process.env.PATH, ...model.env() },
  }).finally(() => model.close());
  const { verdict, skills } = JSON.parse(run.stdout);
  if (verdict === 'failed') throw new Error(`The review failed: ${run.stdout}`);
  return { ...run, files: skills[0].files.reviewed.length, requests: model.requests };
}

export async function bench(root, args) {
  const { values } = parseArgs({ args, options: { repo: { type: 'string' }, runs: { type: 'string', default: '5' } } });
  const scratch = mkdtempSync(join(tmpdir(), 'pragent-bench-'));
  const rows = {};
  try {
    for (const workload of WORKLOADS) {
      const change = values.repo
        ? { ...workload, repo: resolve(process.env.INIT_CWD ?? '.', values.repo) }
        : generateChange(join(scratch, workload.name), workload);
      const runs = [];
      while (runs.length < Number(values.runs)) runs.push(await reviewOnce(root, change));
      rows[workload.name] = {
        seconds: Number(median(runs.map(({ seconds }) => seconds)).toFixed(2)),
        'peak MB': Math.round(median(runs.map(({ megabytes }) => megabytes))),
        'files sent': runs[0].files,
        requests: runs[0].requests.length,
        'KB sent': Math.round(runs[0].requests.reduce((sum, { raw }) => sum + Buffer.byteLength(raw), 0) / 1024),
      };
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  console.log(
    `${values.repo ? 'fastify' : 'Generated changes'}, median of ${values.runs} runs, on ${cpus().length} × ${cpus()[0].model}, Node ${process.version}`,
  );
  console.table(rows);
}
