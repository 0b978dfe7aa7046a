import { expect, it } from '@jest/globals';
import { readHistories, statsPage } from '@pragent/adapters';
import { aRunRecord, jsonLines } from '@pragent/testing/record-factories';
import { fileWith } from '@pragent/testing/samples';
import { screenOf } from './screen';
import { statsReport } from './stats-report';

async function shown(...runs) {
  const file = fileWith('runs.jsonl', jsonLines(runs.map(aRunRecord)));
  const { report } = await readHistories([file], { by: 'repo' }, new AbortController().signal);
  return { text: statsReport(report, screenOf({}, {})), page: await statsPage(report) };
}

const SUPERSEDED = { superseded: true, failures: ['cancelled'] };

it('gives failure rates of the runs that were not superseded, and says how many were', async () => {
  const { text, page } = await shown({}, { failures: ['timeout'] }, SUPERSEDED, SUPERSEDED);

  expect(text).toMatch(/Total +4 +\$1\.00 [^]*Tiers: lite 2 \(100%\)\nFailures: timeout 1 \(50%\)\n/);
  expect(page).toMatch(/lite<.*>100%<[^]*timeout<.*>50%</);
  for (const each of [text, page]) expect(each).toContain('2 superseded runs');
});

it('has no rates when every run was superseded, and no word of it when none was', async () => {
  const { text, page } = await shown(SUPERSEDED);

  expect(text).toContain('$0.25');
  expect(text + page).not.toMatch(/Tiers:|Runs by tier|NaN/);
  expect(JSON.stringify(await shown({}))).not.toContain('superseded');
});
