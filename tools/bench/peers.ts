import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { medianRows, ratio } from './measure';
import { openCodeReview } from './reviewers/open-code-review';
import { opencode } from './reviewers/opencode';
import { FIVE_SKILLS, ONE_SKILL, SPECIALISTS } from './reviewers/pragent';
import { WORKLOADS } from './workloads';

export async function peersBench({ scratch, changeOf, pragent, runs }) {
  const home = mkdtempSync(join(scratch, 'home-'));
  for (const name of Object.keys(WORKLOADS)) {
    const change = changeOf(name);
    const rows = await medianRows(runs, {
      pragent: () => pragent(change, ONE_SKILL),
      'pragent with rules': () => pragent(change, [...ONE_SKILL, '--skill=rules']),
      'open-code-review': () => openCodeReview(change, home),
      opencode: () => opencode(change, home),
    });
    console.log(`The ${name} change, one skill. Against open-code-review: ${compared(rows, 'open-code-review')}`);
    console.table(rows);
  }

  const change = changeOf('medium');
  const rows = await medianRows(runs, {
    pragent: () => pragent(change, FIVE_SKILLS),
    opencode: () => opencode(change, home, SPECIALISTS),
  });
  console.log(`The medium change, five skills. Against opencode: ${compared(rows, 'opencode')}`);
  console.table(rows);
}

const compared = (rows, peer) =>
  `${ratio(rows.pragent.seconds, rows[peer].seconds)} the time, ${ratio(rows.pragent['peak MB'], rows[peer]['peak MB'])} the memory`;
