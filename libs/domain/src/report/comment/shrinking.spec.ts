import assert from 'node:assert/strict';
import { expect, it } from '@jest/globals';
import {
  aCheck,
  aFailure,
  aFinding,
  aReview,
  aSkillReview,
  aSuggestion,
  batchChecks,
} from '@pragent/testing/review-factories';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { parseLayout } from '../../model/config/layout';
import { renderComment } from './comment';

const markdown = new MarkdownIt({ html: true });
const padded = (word) => `${word} ${'é😀 '.repeat(60)}`;
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const characters = (size) => ({ size, unit: 'characters' });

const hiddenBlock = {
  whole: `<!-- ${padded('STATE').repeat(2)}WHOLE -->`,
  blockersOnly: `<!-- ${padded('STATE')} -->`,
};

const reviewWith = (skill = {}) =>
  aReview({
    skills: [
      aSkillReview({
        findings: [
          aFinding({ title: 'BLOCKER', explanation: `WHY\n\`\`\`ts\n${padded('code\n').repeat(3)}\n\`\`\`\nEND` }),
          aSuggestion({ title: padded('SUGGESTION'), explanation: padded('ADVICE') }),
        ],
        dismissed: [{ ...aFinding(), by: 'maintainer', reason: 'DISMISSED' }],
        summaries: [{ batch: 1, text: padded('SUMMARY') }],
        checks: [
          batchChecks([
            aCheck({ section: 'QUIET', detail: padded('PASSED') }),
            aCheck({ name: 'Other', status: 'fail', detail: padded('FAILED') }),
          ]),
        ],
        files: {
          reviewed: times(40, (index) => `src/file-${index}.ts`),
          skipped: [{ path: 'SKIPPED.png', rule: 'binary' }],
        },
        ...skill,
      }),
    ],
  });

it('gives up one part after another, and says so each time', () => {
  const words = 'WHOLE ADVICE SUGGESTION DISMISSED QUIET PASSED FAILED file-39 SKIPPED SUMMARY STATE'.split(' ');
  const steps = [];
  let comment = renderComment(reviewWith(), { hiddenBlock });
  for (let step = 0; step < 9; step++) {
    const next = renderComment(reviewWith(), { hiddenBlock, limit: characters(comment.length - 1) });
    const lost = words.filter((word) => comment.includes(word) && !next.includes(word));
    steps.push([lost.join(' '), /(?:limit,|;) ([^;]*)\.$/m.exec(next)[1]]);
    comment = next;
  }

  expect(steps).toEqual([
    ['WHOLE', 'only blocking findings are saved for the next review'],
    ['ADVICE', 'suggestions show only their titles'],
    ['SUGGESTION DISMISSED', 'suggestions and dismissed findings are left out'],
    ['QUIET PASSED', 'passed and n/a checks are left out'],
    ['FAILED', 'failed checks are left out'],
    ['file-39', 'the Files list is cut to 20 paths'],
    ['SKIPPED', 'the Files list is cut to a count'],
    ['SUMMARY', 'summaries are left out'],
    ['STATE', 'no findings are saved for the next review'],
  ]);
  expect(comment).toMatch(/1 of 2 checks passed[^]*BLOCKER[^]*END[^]*Files \(41\)/);
});

it('leaves no note for a block that the layout left out', () => {
  const comment = renderComment(reviewWith(), { layout: parseLayout(['findings']), limit: characters(1350) });
  expect(comment).toContain('limit, suggestions and dismissed findings are left out; failed checks are left out.');
});

it('fits any limit in both units, stays well formed and keeps the blocker longest', () => {
  const review = reviewWith({ failures: [aFailure({ message: padded('FAILURE') })], notes: [padded('NOTE')] });
  const anyLayout = fc
    .shuffledSubarray(['summary:collapsed', 'findings', 'dismissed', 'checks:collapsed', 'files'], { minLength: 3 })
    .map(parseLayout);
  const anySize = fc.oneof(fc.nat(400), fc.nat(2500), fc.nat(9000));

  fc.assert(
    fc.property(anySize, fc.constantFrom('bytes', 'characters'), anyLayout, (size, unit, layout) => {
      const comment = renderComment(review, { hiddenBlock, layout, limit: { size, unit } });

      // An `expect` would cost more than the code that it checks.
      assert((unit === 'bytes' ? Buffer.byteLength(comment) : comment.length) <= size);
      assert(comment.isWellFormed());
      assert.equal(comment.startsWith('<!-- pragent -->'), size >= 16);
      const html = markdown.render(`${comment}\n\nafter`);
      assert.match(html, /<p>after<\/p>\n$/);
      assert.equal(html.split('<details').length, html.split('</details>').length);
      if (size >= 200) assert.match(comment, /BLOCKER/);
      if (/SUGGESTION|SUMMARY|PASSED|FAILED|STATE|file-0/.test(comment)) assert.match(comment, /FAILURE[^]*END/);
    }),
    { seed: 1, numRuns: 400 },
  );
});

it('names every blocker before it explains one or lists the failures', () => {
  const findings = times(30, (index) => aFinding({ title: `Blocker ${index}`, explanation: 'x'.repeat(5000) }));
  const failures = times(300, () => aFailure());

  const comment = renderComment(reviewWith({ findings, failures }), { limit: characters(3000) });

  expect(comment.match(/<b>Blocker \d+/g)).toHaveLength(30);
  expect(comment).toContain('Review failed');
  expect(comment).toContain('Cut to fit the size limit.');
});

it('fits 20,000 files, and names the unreviewed one', () => {
  const reviewed = times(19_999, (index) => `src/module-${index}/index.ts`);
  const skills = times(5, (index) =>
    aSkillReview({ name: `skill-${index}`, files: { reviewed }, failures: [aFailure({ files: ['z.ts'] })] }),
  );

  const comment = renderComment(aReview({ skills }), { limit: characters(65_536) });

  expect(comment).toContain('<summary>Files (20,000)</summary>\n\n- `z.ts` · not reviewed, timed out\n');
  expect(comment).toContain('- and 19,980 more');
});
