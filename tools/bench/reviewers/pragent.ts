import { join } from 'node:path';
import { measureAgainst } from '../measure';
import { SEARCH } from '../workloads';

export const ONE_SKILL = ['--skill=code-review', '--max-cost=none'];
export const SPECIALISTS = ['security', 'code-quality', 'docs-consistency', 'performance', 'tests'];
export const FIVE_SKILLS = [...SPECIALISTS.map((name) => `--skill=${name}`), '--max-cost=none'];

const filesIn = ({ prompt }) =>
  [...prompt.matchAll(/^FILE (.*?) \((?:added|modified|deleted|renamed)/gm)].map(([, path]) => path);

/** Answers at once: one read, one grep, then one finding. */
export function instantModel({ step, prompt }) {
  const [, file] = /^FILE (.*?) \(/m.exec(prompt);
  const finding = { file, line: 1, severity: 'suggestion', title: 'A finding', explanation: 'From the benchmark.' };
  const calls = [
    { name: 'read_file', args: { path: file } },
    { name: 'grep', args: { pattern: SEARCH } },
    { name: 'submit_review', args: { findings: [finding] } },
  ];
  return { calls: [calls[step - 1]] };
}

export const pragentAt =
  (executable, scratch) =>
  async ({ repo, base, head }, flags, { script = instantModel, protocol, env } = {}) => {
    const run = await measureAgainst(script, filesIn, (model) => ({
      command: process.execPath,
      args: [executable, '--repo-path', repo, '--base', base, '--head', head, '--format=json', ...flags],
      // Keeps the benchmark's reviews out of the user's run history.
      env: { PATH: process.env.PATH, PRAGENT_RUNS_DIR: join(scratch, 'runs'), ...model.env(protocol), ...env },
    }));
    const result = JSON.parse(run.stdout);
    if (result.verdict === 'failed') throw new Error(`The review failed: ${run.stdout}`);
    return { ...run, result };
  };
