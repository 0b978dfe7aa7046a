import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { readOperator, runReview } from '@pragent/application';
import { createRedactor, toResult, toSarif, visible } from '@pragent/domain';
import { memoryHarness } from '../testing/memory-harness';
import { quoting } from './script';

const USAGE = `Usage: npm run trial -- REPOSITORY [COUNT [SKIP]]

Reviews each of the last COUNT commits (200), after SKIP (0), against its first parent, with a scripted model.
Lists every crash, unreviewed file, misplaced finding and blocker of the rules, and exits with 1 if there is any.`;

/** Returns the exit code. */
export async function trial([repository, count = '200', skip = '0'], createPorts) {
  if (repository === undefined || !/^\d+ \d+$/.test(`${count} ${skip}`)) {
    console.error(USAGE);
    return 2;
  }
  const path = resolve(process.env.INIT_CWD ?? '.', repository);
  const log = ['rev-list', '--parents', '--min-parents=1', `--max-count=${count}`, `--skip=${skip}`, 'HEAD'];
  const commits = execFileSync('git', ['-C', path, ...log], { encoding: 'utf8' }).match(/.+/g) ?? [];

  const totals = new Map();
  let exceptions = 0;
  for (const [head, base] of commits.map((line) => line.split(' '))) {
    const { facts, problems } = await review({ path, base, head }, createPorts).then(examine, (error) => ({
      facts: [],
      problems: [['crash', error.stack]],
    }));
    for (const name of ['commits', ...facts, ...problems.map(([kind]) => kind)]) {
      totals.set(name, (totals.get(name) ?? 0) + 1);
    }
    for (const [kind, detail] of problems) console.log(visible(`${head.slice(0, 10)} ${kind}: ${detail}`));
    exceptions += problems.length;
  }
  console.table(Object.fromEntries([...totals].sort()));
  return exceptions > 0 ? 1 : 0;
}

async function review(range, createPorts) {
  const env = { PATH: process.env.PATH };
  const ports = { ...createPorts(env), harnesses: [memoryHarness(quoting).descriptor], sinks: [] };
  const runtime = {
    ports,
    // A ceiling would leave files unreviewed for a reason that is no fault.
    operator: readOperator({ maxCost: 'none' }, env, ports),
    env,
    version: '0.0.0',
    redactor: createRedactor([]),
    signal: new AbortController().signal,
    observe: () => undefined,
  };
  const source = { kind: 'local', ...range, named: { skills: [], folders: [] }, uncommitted: false };
  const outcome = await runReview(source, runtime);
  toSarif(outcome.review);
  return toResult(outcome.review, outcome.comment());
}

/** A file or a finding counts once, however many skills had it. */
function examine({ skills, changed_files: files, notes, tier }) {
  const distinct = (of) => [...new Set(skills.flatMap(of))];
  const quoted = distinct(({ model, findings, suppressed }) =>
    (model ? [...findings, ...suppressed] : []).map(({ file, title, line }) => JSON.stringify([file, title, line])),
  ).map((text) => JSON.parse(text));
  const blockers = skills.flatMap(({ model, findings }) => (model ? [] : findings));
  const skipped = skills[0].files.skipped;
  return {
    facts: [
      `commits of tier ${tier}`,
      ...files.map(() => 'files'),
      ...skipped.map(({ rule }) => `files skipped as ${rule}`),
      ...quoted.map(() => 'findings'),
      ...notes.map((note) => `notes that begin "${note.slice(0, 20)}"`),
    ],
    problems: [
      ...distinct(({ files }) => files.not_reviewed.map(({ path, cause }) => `${path} (${cause.kind})`)).map(
        (detail) => ['unreviewed file', detail],
      ),
      ...quoted
        .filter(([, seenAt, line]) => Number(seenAt) !== line)
        .map(([file, seenAt, line]) => ['misplaced finding', `${file}:${seenAt} went to line ${line}`]),
      ...blockers.map(({ file, line, title, quote }) => [
        'blocker',
        `${file}:${line} ${title}: ${quote.slice(0, 200)}`,
      ]),
    ],
  };
}
