import { describe, expect, it } from '@jest/globals';
import {
  aCheck,
  aFailure,
  aFileSummary,
  aFinding,
  aReview,
  aRulesReview,
  aSkillReview,
  aSuggestion,
  batchChecks,
} from '@pragent/testing/review-factories';
import { DEFAULT_LAYOUT, layoutProblem, parseLayout } from '../../model/config/layout';
import { renderComment } from './comment';
import { fileOutcomes } from './files-list';
import { checksByArea } from './wording';

const checks = [
  aCheck({ section: '', name: 'Builds', status: 'n/a', detail: '' }),
  aCheck(),
  aCheck({ name: 'Cancellation is honoured', status: 'fail', detail: 'The loop never reads `signal`' }),
  aCheck({ section: 'Tests', name: 'The failure path is tested', detail: 'retry.spec.ts covers it' }),
];

const blocker = aFinding({
  endLine: 43,
  suggestedFix: 'Check `signal.aborted` on each turn.',
  suggestion: 'while (!signal.aborted) {\n  attempt += 1;\n',
});

const codeReview = aSkillReview({
  confidence: 4,
  confidenceReason: 'The retry loop in `src/retry.ts` is new and untested.',
  summaries: [{ batch: 1, text: 'Read the retry helper and its two callers.' }],
  findings: [blocker, aSuggestion()],
  dismissed: [{ ...aFinding({ title: 'Missing null check' }), by: 'maintainer', reason: 'Callers never pass null' }],
  checks: [batchChecks(checks)],
  files: { skipped: [{ path: 'package-lock.json', rule: 'lockfile' }] },
});

const oneSkill = aReview({ skills: [codeReview], tier: 'lite', costUsd: 0.04 });
const commentOf = (skill, review = {}) => renderComment(aReview({ skills: [aSkillReview(skill)], ...review }));

it('renders a review by one skill', () => {
  expect(renderComment(oneSkill)).toMatchSnapshot();
});

it('reads the same when `rules` ran too and had nothing to say', () => {
  const rules = aRulesReview({ files: { reviewed: ['src/retry.ts', 'package-lock.json'] } });
  expect(renderComment({ ...oneSkill, skills: [codeReview, rules] })).toBe(renderComment(oneSkill));
});

it('renders several skills, with a merged row, a failure, links and ids', () => {
  const security = aSkillReview({
    name: 'security',
    batches: 2,
    summaries: [{ batch: 1, text: 'Traced the token.' }],
    findings: [
      aFinding({ file: 'src/auth.ts', title: 'The role check is gone', side: 'base', verified: false, line: 7 }),
      aSuggestion({ title: 'Endless retries', explanation: 'They flood the API.', duplicateOf: blocker.fingerprint }),
    ],
    suppressed: ['refuted', 'low_confidence', 'low_confidence'].map((reason) => ({
      ...aFinding(),
      reason,
      detail: '',
    })),
    failures: [aFailure({ kind: 'budget_exceeded', message: 'batch 2 of 2: over the ceiling', files: ['src/db.ts'] })],
    files: { reviewed: ['src/auth.ts', 'src/retry.ts'], skipped: [{ path: '.env', rule: 'sensitive' }] },
    notes: ['Verification of one finding timed out.'],
  });
  const review = aReview({
    skills: [codeReview, security, aRulesReview()],
    notableSkips: [{ path: '.env', rule: 'sensitive' }],
  });

  const comment = renderComment(review, {
    commentId: 'nightly',
    showIds: true,
    linkTo: (path, side, line, endLine) => `https://forge.test/${side}/${path}?plain=1#L${line}-L${endLine}`,
    findingFooter: ({ fingerprint }) => `Dismiss with \`/pragent dismiss ${fingerprint} REASON\``,
    hiddenBlock: { whole: '<!-- whole -->', blockersOnly: '<!-- blockers -->' },
  });

  expect(comment).toMatchSnapshot();
});

describe('the headline', () => {
  const dismissed = [aFinding(), aFinding(), aSuggestion()].map((each) => ({ ...each, by: 'a', reason: 'b' }));

  it.each([
    [{}, '✅ No blocking issues · Confidence 5/5'],
    [{ confidence: null }, '✅ No blocking issues'],
    [{ dismissed }, '✅ No blocking issues (2 dismissed) · Confidence 5/5'],
    [{ findings: [aFinding(), aFinding({ title: 'b' })] }, '❌ 2 blocking issues · Confidence 3/5 (capped)'],
    [{ failures: [aFailure()] }, '⚠️ 1 skill failed · Confidence not scored'],
    [{ files: { reviewed: [], skipped: [{ path: 'a.png', rule: 'binary' }] } }, '⚪ Not reviewed'],
  ])('of %# is right', (skill, headline) => {
    expect(commentOf(skill).split('\n').slice(0, 3)).toEqual(['<!-- pragent -->', '', `### ${headline}`]);
  });

  it('has no reason under a full score', () => {
    expect(commentOf({ confidenceReason: 'All is well.' })).not.toContain('All is well.');
  });

  it.each([[[]], [[aFinding({ verified: null })]]])('says that no model ran when only `rules` did (%#)', (findings) => {
    const comment = renderComment(aReview({ skills: [aRulesReview({ findings })] }));
    expect(comment).toContain('No model reviewed this change. Only the built-in rules ran.');
    expect(comment).not.toMatch(/✅|No blocking|unverified/);
  });

  it('says that an empty change has nothing to review', () => {
    expect(renderComment(aReview({ skills: [] }))).toContain('### ⚪ Nothing to review');
  });

  it('names only the first few notable skips', () => {
    const notableSkips = Array.from({ length: 500 }, (_, index) => ({ path: `${index}.pem`, rule: 'sensitive' }));
    expect(commentOf({}, { notableSkips })).toContain('`9.pem` (sensitive) and 490 more\n');
  });
});

describe('batches', () => {
  it('puts their summaries at the top of the checks', () => {
    const summaries = [1, 0].map((batch) => ({ batch, text: 'Fine.' }));
    expect(commentOf({ batches: 3, summaries, findings: [aFinding()], checks: [batchChecks([aCheck()])] })).toContain(
      '</details>\n\n- **Batch 1 of 3:** Fine.\n- **Across batches:** Fine.\n\n#### Errors',
    );
  });

  it('merges their answers to a check into the worst', () => {
    const answers = (...statuses) => statuses.map((status, at) => batchChecks([aCheck({ status, detail: `d${at}` })]));
    const merged = (...statuses) => checksByArea({ checks: answers(...statuses) }).flatMap((area) => area.checks);
    expect(merged('n/a', 'pass', 'n/a')).toEqual([aCheck({ status: 'pass', detail: 'd1' })]);
    expect(merged('pass', 'fail', 'pass', 'fail')).toEqual([aCheck({ status: 'fail', detail: 'd1; d3' })]);
  });

  it('names no files when the only one failed', () => {
    expect(commentOf({ failures: [aFailure()] })).toContain('⚠️ **Review failed:** no answer within 10m0s\n');
  });
});

it('gives checks no heading when none has an area', () => {
  expect(commentOf({ checks: [batchChecks([aCheck({ section: '' })])] })).toContain('</sub>\n\n| Check |');
});

it('counts a file as reviewed only when a model saw it and no skill failed on it', () => {
  const skills = [
    aSkillReview({ files: { reviewed: ['a', 'b'], carried: ['c'], skipped: [{ path: 'd', rule: 'lockfile' }] } }),
    aSkillReview({ name: 'tests', failures: [aFailure({ files: ['b'] })] }),
    aRulesReview({ files: { reviewed: [...'abcde'] } }),
  ];
  const outcomes = fileOutcomes({ skills, files: [...'abcde'].map((path) => aFileSummary(path)) });
  expect(outcomes.map(({ outcome }) => outcome)).toEqual([
    'reviewed',
    'not_reviewed',
    'carried',
    'skipped',
    'no_model',
  ]);
});

describe('a layout', () => {
  const laidOut = (entries, review = oneSkill) => renderComment(review, { layout: parseLayout(entries) });
  const outline = (comment) => comment.match(/(?<=^#### |^<summary>|^\*\*)(?:Findings|Errors|Tests|Files|Summary)/gm);

  it('orders the blocks, and leaves out the others', () => {
    const comment = laidOut(['files', 'checks', 'findings']);
    expect(outline(comment)).toEqual(['Files', 'Errors', 'Tests', 'Findings']);
    expect(comment).not.toMatch(/Dismissed|Notes/);
  });

  it('shows failed checks where the summary is, else after the findings', () => {
    expect(outline(laidOut(['summary', 'files', 'findings']))).toEqual(['Summary', 'Errors', 'Files', 'Findings']);
    expect(outline(laidOut(['findings', 'files']))).toEqual(['Findings', 'Errors', 'Files']);
    expect(laidOut(['findings'])).not.toContain('Backoff is capped');
  });

  it('folds and opens blocks', () => {
    const comment = laidOut(['summary:collapsed', 'findings:open', 'checks:collapsed', 'dismissed:open', 'files:open']);
    expect(comment).toContain('<details>\n<summary>Summary</summary>\n\nRead the retry');
    expect(comment).toMatch(/honoured[^]*<details>\n<summary>Checks: 2 of 4 passed, 1 n\/a<[^]*Backoff is capped/);
    expect(comment.match(/<details open>/g)).toHaveLength(4);
  });

  it('never folds a blocker', () => {
    expect(laidOut(['findings:collapsed'])).toMatch(/<details open>\n<summary>❌[^]*<details>\n<summary>💡/);
  });

  it('is overruled by the short form', () => {
    const comment = renderComment(oneSkill, { short: true, layout: parseLayout(['findings', 'checks', 'files']) });
    expect(outline(comment)).toEqual(['Findings', 'Errors']);
    expect(comment).not.toContain('Backoff is capped');
  });

  it.each([
    [[], '"findings" is missing'],
    [['summary'], '"findings" is missing'],
    [['findings', 'file'], '"file" is not a block'],
    [['findings:shut'], '"findings:shut" is not a block'],
    [['findings', 'findings:open'], '"findings" is listed twice'],
  ])('%j is not valid', (entries, problem) => {
    expect(layoutProblem(entries)).toContain(problem);
    expect(parseLayout(entries)).toBe(DEFAULT_LAYOUT);
  });

  it('of the five bare names is the default', () => {
    const entries = ['summary', 'findings', 'dismissed', 'checks', 'files'];
    expect(layoutProblem(entries)).toBeUndefined();
    expect(parseLayout(entries)).toEqual(DEFAULT_LAYOUT);
  });
});
