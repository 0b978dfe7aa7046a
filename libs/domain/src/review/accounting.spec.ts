import { expect, it } from '@jest/globals';
import { anAddedFile, aSkill, reviewInMemory } from '@pragent/testing/memory-review';
import fc from 'fast-check';
import { RULES_SKILL } from '../model/skill';

const aPath = fc
  .tuple(
    fc.constantFrom('', 'src/', 'test/', 'vendor/'),
    fc.constantFrom('a.js', 'a.test.js', 'b.go', 'c.py', 'go.sum', 'x.env'),
  )
  .map((parts) => parts.join(''));

const aFile = fc
  .record({
    path: aPath,
    lines: fc.integer({ min: 1, max: 300 }),
    width: fc.constantFrom(5, 5, 60, 9000),
    kind: fc.constantFrom('text', 'text', 'text', 'text', 'binary', 'none', 'too_large'),
  })
  .map(({ path, lines, width, kind }) => {
    const content = Array.from(
      { length: width > 100 ? 1 : lines },
      (_, index) => `«${path}:${index}»${'x'.repeat(width)}`,
    );
    return { ...anAddedFile(path, content), ...(kind !== 'text' && { diff: { kind } }) };
  });

const someSkills = fc
  .array(
    fc.record({
      paths: fc.subarray(['src/**', '*.go', 'go.sum']),
      exclude: fc.subarray(['*.test.js', 'test/**']),
      crossBatch: fc.boolean(),
    }),
    { minLength: 1, maxLength: 3 },
  )
  .map((skills) => skills.map((skill, index) => aSkill({ ...skill, name: `skill${index}` })));

const anEnding = fc.constantFrom('ok', 'ok', 'ok', 'ok', 'context_overflow', 'provider_error', 'no_answer', 'cancel');

it('accounts for each changed file exactly once per skill, and calls it reviewed only if all of it was', async () => {
  const scenario = fc.record({
    files: fc.uniqueArray(aFile, { selector: ({ path }) => path, maxLength: 12 }),
    skills: someSkills,
    endings: fc.array(anEnding, { minLength: 1 }),
    facts: fc.record({ contextWindow: fc.constantFrom(8000, 40_000, undefined), billsCacheWrites: fc.boolean() }),
    concurrency: fc.integer({ min: 1, max: 5 }),
  });

  await fc.assert(
    fc.asyncProperty(scenario, async ({ files, skills, endings, ...setup }) => {
      const answeredFor = new Map(skills.map(({ name }) => [name, []]));
      const cancel = new AbortController();
      let runs = 0;
      async function run({ shared, task }) {
        const kind = endings[runs++ % endings.length];
        if (kind === 'cancel') cancel.abort();
        if (kind !== 'ok')
          return { ok: false, failure: { kind: kind === 'cancel' ? 'aborted' : kind, detail: 'No.' }, transcript: [] };
        answeredFor.get(/assignment: (\w+)/.exec(task)[1]).push(...(shared.match(/«.*?»/g) ?? []));
        return { ok: true, answer: { findings: [] }, transcript: [] };
      }

      const review = await reviewInMemory({
        ...setup,
        files,
        run,
        skills: [...skills, RULES_SKILL],
        signal: cancel.signal,
      });

      for (const { name, model, verdict, files: account } of review.skills) {
        const listed = [
          ...account.reviewed,
          ...account.carried,
          ...[...account.skipped, ...account.notReviewed].map(({ path }) => path),
        ];
        expect(listed.sort()).toEqual(files.map(({ path }) => path).sort());
        if (account.notReviewed.length > 0) expect([verdict, review.verdict]).toEqual(['failed', 'failed']);
        for (const { path, diff } of files.filter((file) => model && account.reviewed.includes(file.path))) {
          expect(answeredFor.get(name).filter((line) => line.startsWith(`«${path}:`))).toHaveLength(diff.added);
        }
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});
