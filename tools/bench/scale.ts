import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { medianRows, ratio } from './measure';
import { FIVE_SKILLS, instantModel, ONE_SKILL } from './reviewers/pragent';
import { checkOut, generateChange, WORKLOADS } from './workloads';

const [STEPS, CONCURRENCY] = [3, 4];

export async function scaleBench(setting) {
  await slowModel(setting);
  await largeInputs(setting);
}

async function slowModel({ changeOf, pragent }) {
  const script = (request) => sleep(1000, instantModel(request));
  const rows = {};
  for (const [name, flags] of [
    ['small', ONE_SKILL],
    ['medium', FIVE_SKILLS],
    ['large', ONE_SKILL],
  ]) {
    const { seconds, requests } = await pragent(changeOf(name), [...flags, `--concurrency=${CONCURRENCY}`], { script });
    const runs = requests.length / STEPS;
    const path = Math.ceil(runs / CONCURRENCY) * STEPS;
    rows[name] = { runs, 'critical path': path, seconds: Number(seconds.toFixed(2)), ratio: ratio(seconds, path) };
  }
  console.log(`One second for each of a run's ${STEPS} steps, ${CONCURRENCY} runs at once`);
  console.table(rows);
}

async function largeInputs({ scratch, pragent, runs }) {
  const { small, large } = WORKLOADS;
  const review = (name, size) => {
    const change = checkOut(join(scratch, name), generateChange(join(scratch, `${name}.git`), size));
    return () => pragent(change, [...ONE_SKILL, '--skill=rules']);
  };
  const rows = await medianRows(runs, {
    large: review('large', large),
    'ten times large': review('huge', { files: large.files * 10, lines: large.lines * 10 }),
    'small, among 100,000 files': review('wide', { ...small, untouched: 100_000 }),
  });
  const growth = ratio(rows['ten times large'].seconds, rows.large.seconds);
  console.log(`Generated changes, one skill and rules. Ten times the change takes ${growth} the time`);
  console.table(rows);
}
