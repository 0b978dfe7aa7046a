import { describe, expect, it } from '@jest/globals';
import { commentOf, policySchema, renderComment as renderReview, RULES_SKILL, toResult } from '@pragent/domain';
import { anAddedFile, aSkill, memoryRepository, reviewInMemory } from '@pragent/testing/memory-review';
import fc from 'fast-check';
import { dismissFindings, renderComment } from '.';

const POLICY = policySchema.parse({});
const asDelivered = (review) => JSON.parse(JSON.stringify(toResult(review, commentOf(review, POLICY))));

/** One blocker in `src/a.js`, if the model is shown it. */
async function run({ shared }) {
  const finding = { file: 'src/a.js', line: 1, severity: 'blocking', title: 'Wrong', explanation: '', quote: 'BUG' };
  const findings = shared.includes('BUG') ? [{ ...finding, category: 'correctness', confidence: 0.9 }] : [];
  return { ok: true, answer: { findings, verdicts: [], summary: 'Read it.', confidence: 5 }, transcript: [] };
}
const fail = async () => ({ ok: false, failure: { kind: 'provider_error', detail: 'No.' }, transcript: [] });

const text = (path, line = 'fine') => anAddedFile(path, [line]);
const FILES = [
  text('src/a.js', 'BUG'),
  text('src/conflict.js', '<<<<<<< HEAD'),
  text('README.md'),
  text('prod.env'),
  text('go.sum'),
  text('infra/go.sum'),
  { ...text('infra/logo.png'), diff: { kind: 'binary' } },
  { ...text('infra/new.tf'), status: 'renamed', base: text('infra/old.tf').head, diff: { kind: 'none' } },
];

const aScenario = fc.record({
  files: fc.shuffledSubarray(FILES),
  uncommitted: fc.boolean(),
  skills: fc.subarray([aSkill(), aSkill({ name: 'scripts', paths: ['*.js'] }), RULES_SKILL]),
  force: fc.constantFrom('skip', 'lite', 'oversized'),
  run: fc.constantFrom(run, run, fail),
});

const reviewOf = ({ files, uncommitted = false, force, ...rest }) =>
  reviewInMemory({
    repository: { ...memoryRepository(files), uncommitted },
    named: false,
    config: { 'tiers.force': force, 'models.oversized': 'model', 'tiers.risk_paths': ['infra/**'] },
    ...rest,
  });

const WARNINGS = [
  /No model reviewed this change\.$/m,
  /Only the built-in rules ran/,
  /The change is empty/,
  /No model saw:.*\(sensitive\)/,
  /No model saw:.*infra\/logo.png` \(binary\)/,
  /with uncommitted work/,
  /\(risk path\)/,
  /renamed from/,
  /no model review/,
  /Review failed/,
];
const warningsIn = (comment) => WARNINGS.filter((warning) => warning.test(comment));

it("says all that pragent's own comment says of what was not seen, also after a dismissal", async () => {
  const [said, saidAfterDismissal] = [new Set(), new Set()];

  await fc.assert(
    fc.asyncProperty(aScenario, async (scenario) => {
      const review = await reviewOf(scenario);
      const [result, own] = [asDelivered(review), renderReview(review)];
      expect(renderComment(result)).toBe(own);
      for (const warning of warningsIn(own)) said.add(warning);

      const findings = result.skills.flatMap((skill) => skill.findings);
      if (findings.length === 0) return;
      const dismissals = findings.map((finding) => ({ ...finding, by: 'maintainer', reason: 'Meant' }));
      const after = dismissFindings(result, dismissals);
      expect(after.comment.markdown).toContain('dismissed by maintainer');
      expect(warningsIn(after.comment.markdown)).toEqual(warningsIn(own));
      expect(renderComment(after, { showIds: true })).toBe(after.comment.markdown);
      for (const warning of warningsIn(own)) saidAfterDismissal.add(warning);
    }),
    { seed: 1, numRuns: 80 },
  );

  expect(said).toEqual(new Set(WARNINGS));
  expect([...saidAfterDismissal]).toEqual(expect.arrayContaining(WARNINGS.slice(3, 8)));
});

describe('a result without the list of changed files', () => {
  const LATER = ['changed_files', 'notable_skips', 'structure', 'uncommitted'];
  const olderComment = async (scenario) => {
    const fields = Object.entries(asDelivered(await reviewOf({ run, ...scenario })));
    return renderComment(Object.fromEntries(fields.filter(([name]) => !LATER.includes(name))));
  };

  it('names the sensitive files that its skills skipped', async () => {
    const comment = await olderComment({ files: [text('b.js'), text('prod.env')], force: 'lite' });
    expect(comment).toMatch(/2 files[^]*No model saw:\*\* `prod.env` \(sensitive\)/);
  });

  it('tells a change that no skill ran on from an empty one', async () => {
    const comment = await olderComment({ files: [text('b.js')], force: 'skip' });

    expect(comment).toMatch(/Not reviewed[^]*No model reviewed this change/);
    expect(comment).not.toContain('0 files');
    expect(await olderComment({ files: [], force: 'skip' })).toMatch(/Nothing to review[^]*The change is empty/);
  });
});
