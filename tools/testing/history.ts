import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { BUG } from './samples';
import { call, decide, isVerification, submit } from './scripts';

export const DOUBT = {
  ...BUG,
  line: 4,
  quote: 'let sum = 0;',
  severity: 'suggestion',
  confidence: 0.2,
  title: 'Maybe NaN',
};
export const MISTAKE = { ...BUG, line: 8, quote: 'return sum;', category: 'money', title: 'Returns cents' };

/** Reads, searches, and reports a true blocker, a doubt and a blocker that it then refutes. */
export function reviewer(request) {
  if (isVerification(request)) return decide(!request.prompt.includes(MISTAKE.title), 'Cents are intended.');
  const reads = [call('read_file', { path: 'src/prices.js' }), call('grep', { pattern: 'total\\(' })];
  return request.step === 1 ? { calls: reads } : submit([BUG, DOUBT, MISTAKE]);
}

export const linesIn = (folder) => readFileSync(join(folder, 'runs.jsonl'), 'utf8').split('\n').filter(Boolean);
export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
