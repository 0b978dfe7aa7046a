import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { inventedHistory } from './invented-history';
import { measure } from './measure';

const LINES = 1_000_000;
const LINES_PER_FILE = 1000;

const WORKLOADS = [
  { name: 'a usual mix, by repo', by: 'repo' },
  { name: 'a usual mix, by skill', by: 'skill' },
  { name: 'only runs, by repo', by: 'repo', only: 'run' },
];

/** Writes the lines as the artifacts of many jobs. Every twentieth file repeats the one before it. */
function writeHistories(folder, only) {
  const records = inventedHistory({ repos: Array.from({ length: 200 }, (_, index) => `acme/service-${index}`) });
  const written = { runs: 0, bytes: 0 };
  let lines = [];
  for (let job = 1; job <= LINES / LINES_PER_FILE; job++) {
    if (job % 20 !== 0) lines = [];
    while (lines.length < LINES_PER_FILE) {
      const { value: record } = records.next();
      if (only && record.type !== only) continue;
      if (record.type === 'run') written.runs++;
      lines.push(`${JSON.stringify(record)}\n`);
    }
    const text = lines.join('');
    written.bytes += text.length;
    mkdirSync(join(folder, `job-${job}`), { recursive: true });
    appendFileSync(join(folder, `job-${job}`, 'runs.jsonl'), text);
  }
  return written;
}

export async function statsBench({ executable, scratch }) {
  const histories = new Map();
  const rows = {};
  for (const { name, by, only } of WORKLOADS) {
    const folder = join(scratch, only ?? 'mix');
    if (!histories.has(folder)) histories.set(folder, writeHistories(folder, only));
    const { runs, bytes } = histories.get(folder);
    const args = [executable, 'stats', folder, `--by=${by}`, '--format=json'];
    const { seconds, megabytes, stdout } = await measure(process.execPath, args, { env: { PATH: process.env.PATH } });
    const { total, input } = JSON.parse(stdout);
    if (total.runs !== runs || input.lines !== LINES || input.malformed_lines > 0) {
      throw new Error(`stats counted ${total.runs} of ${runs} runs, from ${JSON.stringify(input)}`);
    }
    rows[name] = {
      runs,
      'judged findings': total.feedback.accepted + total.feedback.rejected,
      'MB read': Math.round(bytes / 2 ** 20),
      seconds: Number(seconds.toFixed(1)),
      'peak MB': Math.round(megabytes),
    };
  }
  console.log(`stats over ${LINES.toLocaleString('en')} invented lines in ${LINES / LINES_PER_FILE} files`);
  console.table(rows);
}
