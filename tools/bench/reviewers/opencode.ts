import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { signedInOpencode } from '../../services/opencode.mjs';
import { measureAgainst } from '../measure';
import { SEARCH } from '../workloads';

const filesIn = ({ prompt }) => [...prompt.matchAll(/diff --git a\/.* b\/(.*)$/gm)].map(([, path]) => path);

function instantModel({ tools, step, prompt }) {
  // It first asks for the session's title.
  if (tools.length === 0) return { text: 'Review' };
  if (step === 1) return { calls: [{ name: 'read', args: { filePath: filesIn({ prompt })[0] } }] };
  if (step === 2) return { calls: [{ name: 'grep', args: { pattern: SEARCH } }] };
  return { text: 'One finding, from the benchmark.' };
}

/** One process for each skill, in turn, with the diff as an attached file. */
export async function opencode({ repo, base, head }, home, skills = ['code-review']) {
  const diff = join(home, 'change.diff');
  execFileSync('git', ['diff', `--output=${diff}`, `${base}...${head}`], { cwd: repo });
  const runs = [];
  for (const skill of skills) {
    const launch = async ({ url }) => ({
      command: 'opencode',
      args: ['run', '--format=json', `--file=${diff}`, '--', `Review the attached change for ${skill}.`],
      cwd: repo,
      env: { ...(await signedInOpencode(home, url)), PWD: repo },
    });
    runs.push(await measureAgainst(instantModel, filesIn, launch));
  }
  return runs.reduce((total, run) => ({
    ...run,
    seconds: total.seconds + run.seconds,
    cpuSeconds: total.cpuSeconds + run.cpuSeconds,
    megabytes: Math.max(total.megabytes, run.megabytes),
    requests: [...total.requests, ...run.requests],
  }));
}
