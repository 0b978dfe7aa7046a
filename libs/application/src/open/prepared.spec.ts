import { describe, expect, it } from '@jest/globals';
import { toResult } from '@pragent/domain';
import { memoryRuntime } from '@pragent/testing/memory-ports';
import { repositoryBetween } from '@pragent/testing/memory-repository';
import { BUG, CART } from '@pragent/testing/samples';
import { filesSent, reporting } from '@pragent/testing/scripts';
import { runReview } from '../run-review';

const AFTER = { ...CART.before, ...CART.change, 'src/tax.js': 'export const rate = 0.2;\n' };

/** `inputs` are handed over as JSON files, each under its name in the source. */
async function review({
  script = reporting([]),
  skills = ['code-review'],
  folders = [],
  inputs = {},
  files,
  flags,
  after = AFTER,
}) {
  const handed = Object.entries(inputs).map(([name, value]) => [`/${name}.json`, JSON.stringify(value)]);
  const paths = Object.fromEntries(Object.keys(inputs).map((name) => [name, `/${name}.json`]));
  const ports = { repositories: { openPrepared: async () => repositoryBetween(CART.before, after) } };
  const { runtime, requests } = memoryRuntime({
    script,
    flags,
    ports,
    files: { ...files, ...Object.fromEntries(handed) },
  });
  const source = { kind: 'prepared', path: '/shop', named: { skills, folders }, log: () => undefined, ...paths };
  const outcome = await runReview(source, runtime);
  const result = toResult(outcome.review, outcome.comment());
  return { result, skill: result.skills[0], requests };
}

describe('skills', () => {
  it('include those that the org policy requires, in its wording', async () => {
    const { result, requests } = await review({
      skills: ['/own/audit.md'],
      flags: { orgPolicy: '/org/policy.yml' },
      files: {
        '/org/policy.yml': 'skills: { required: [./audit.md] }',
        '/org/audit.md': 'Audit it all.',
        '/own/audit.md': 'Audit nothing.',
      },
    });

    expect(requests).toMatchObject([{ prompt: expect.stringContaining('Audit it all.') }]);
    expect(result.notes).toEqual([expect.stringContaining('requires audit in its own wording')]);
  });

  it.each([
    ['usage', { '/skills/code-review.md': 'Mine.' }, /both named "code-review"/],
    ['skills_invalid', { '/skills/a/README.md': 'Not a skill.' }, /has no SKILL.md/],
  ])('are %s from the folder %j', async (code, files, words) => {
    const refusal = { code, message: expect.stringMatching(words) };
    await expect(review({ folders: ['/skills'], files })).rejects.toMatchObject(refusal);
  });
});

describe('--previous', () => {
  it('is a hint: a finding keeps its identity if it is reported again, and is gone if not', async () => {
    const other = { ...BUG, file: 'src/tax.js', line: 1, quote: 'rate = 0.2', title: 'Wrong rate' };
    const first = await review({ script: reporting([BUG, other]) });
    const script = reporting([{ ...BUG, quote: 'index <= items.length', title: 'Reworded' }]);
    const { skill, requests } = await review({ script, inputs: { previous: first.result } });

    expect(requests[0].prompt).toContain('Wrong rate');
    expect(skill.findings).toMatchObject([{ title: 'Reworded', fingerprint: first.skill.findings[0].fingerprint }]);
  });

  it('leaves a fingerprint with its code when the quoted line is copied above', async () => {
    const first = await review({ script: reporting([BUG]) });
    const after = { ...AFTER, [BUG.file]: `function count(items) {\n${BUG.quote}\n}}\n${AFTER[BUG.file]}` };
    const script = reporting([2, 8].map((line) => ({ ...BUG, line })));
    const { skill } = await review({ script, after, inputs: { previous: first.result } });

    expect(skill.findings).toHaveLength(2);
    expect(skill.findings.find(({ fingerprint }) => fingerprint === first.skill.findings[0].fingerprint).line).toBe(8);
  });

  it("may be the Go tool's, whose fingerprints hold only at the same file and line", async () => {
    const old = { file: BUG.file, severity: 'blocking', explanation: 'As it was.' };
    const findings = [
      { ...old, fingerprint: 'aaaaaaaaaaaa', line: 5, title: 'Off by one' },
      { ...old, fingerprint: 'bbbbbbbbbbbb', line: 1, end_line: 0, title: 'Unused import' },
      { ...old, fingerprint: 'cccccccccccc', line: 0, title: 'No tests' },
    ];
    const skills = [
      { name: 'code-review', findings },
      { name: 'other', findings: null },
    ];
    const script = reporting([
      { ...BUG, fingerprint: 'aaaaaaaaaaaa' },
      { ...BUG, line: 8, quote: 'return sum;', title: 'Elsewhere', fingerprint: 'bbbbbbbbbbbb' },
    ]);
    const previous = { schema_version: 1, status: 'completed', pergent_version: 'v0.3.0', skills };
    const { skill, requests } = await review({ script, inputs: { previous } });

    expect(requests[0].prompt).toContain('No tests');
    expect(skill.findings.map(({ fingerprint }) => fingerprint)).toEqual([
      'aaaaaaaaaaaa',
      expect.not.stringMatching('bbbbbbbbbbbb'),
    ]);
  });
});

it('--carried leaves files out with their findings, and a skill that has no others runs nothing', async () => {
  const skills = [{ name: 'code-review', findings: [{ ...BUG, fingerprint: 'aaaaaaaaaaaa' }] }];
  const { result, requests } = await review({
    skills: ['code-review', '/idle.md'],
    files: { '/idle.md': 'Look.' },
    inputs: {
      carried: { 'code-review': ['src/cart.js', 'unchanged.js'], idle: ['src/cart.js', 'src/tax.js'] },
      previous: { schema_version: 1, status: 'completed', skills },
    },
  });

  expect(requests.map(filesSent)).toEqual([['src/tax.js']]);
  expect(requests[0].prompt).not.toContain(BUG.title);
  expect(result.skills).toMatchObject([
    { files: { reviewed: ['src/tax.js'], carried: ['src/cart.js'] }, findings: [] },
    { files: { reviewed: [], carried: ['src/cart.js', 'src/tax.js'] }, verdict: 'no_blocking_issues', batches: 0 },
  ]);
});

it('a long list of dismissals is cut after those of the files at hand, and says so', async () => {
  const entry = (file, title) => ({ file, title, severity: 'blocking', reason: 'Intended. '.repeat(30) });
  const elsewhere = Array.from({ length: 100 }, (_, index) => entry(`other/${index}.js`, 'Elsewhere'));
  const dismissals = { 'code-review': [...elsewhere, entry(BUG.file, 'At hand')] };
  const { requests } = await review({ script: reporting([BUG]), inputs: { dismissals } });

  const cut = expect.stringMatching(/past-dismissals>\n.*At hand[^]*The list leaves out \d+ more/);
  expect(requests.map(({ prompt }) => prompt)).toEqual([cut, cut]);
});
