import { describe, expect, it } from '@jest/globals';
import { anotherPullRequest, pullRequestIn } from '@pragent/testing/ci-job';
import { githubWorld } from '@pragent/testing/fake-forges/world';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { BUG, CART, numberedLines } from '@pragent/testing/samples';
import { decide, filesSent, isVerification, reviewer, submit } from '@pragent/testing/scripts';

const TEN_FILES = Object.fromEntries(
  Array.from({ length: 10 }, (_, index) => [`lib/f${index}.js`, numberedLines(3, `f${index}_`)]),
);
const NOTE = { ...BUG, file: 'lib/f0.js', line: 1, quote: 'f0_0', severity: 'suggestion', suggestion: undefined };
const blockOf = ({ body }) => /<!-- pragent:findings .*-->/.exec(body)[0];

describeOnGitea('re-reviews on a real Gitea', () => {
  it('sends only the file that a push touched, and nothing after a rebase over other files', async () => {
    const { world, job, push } = await pullRequestIn(giteaWorld, { change: TEN_FILES });
    expect((await job(reviewer([NOTE]))).sent).toHaveLength(10);

    await push({ 'lib/f7.js': numberedLines(4) });
    const pushed = await job(reviewer());
    expect(pushed.sent).toEqual(['lib/f7.js']);
    expect(pushed.reviews[0].prompt).toMatch(/<untrusted-carried-files>\nlib\/f0.js/);
    expect(pushed.result.skills[0].files.carried).toHaveLength(9);

    const { clone } = world;
    clone.git('checkout', '--quiet', 'main');
    clone.commit({ 'elsewhere.js': 'other();\n' });
    await clone.push('main');
    clone.git('rebase', '--quiet', 'main', 'feature');
    await clone.push('feature', { force: true });
    const rebased = await job(reviewer());
    expect(rebased.requests).toEqual([]);
    expect(rebased.result).toMatchObject({ verdict: 'no_blocking_issues', head: clone.git('rev-parse', 'HEAD') });
    expect(rebased.result.skills[0].findings).toMatchObject([{ file: 'lib/f0.js', line: 1 }]);
  });

  it('keeps a blocker through --full, a new tier, a lucky rerun and a reformatting, until it is refuted', async () => {
    const { job, push } = await pullRequestIn(giteaWorld);
    const [{ fingerprint }] = (await job(reviewer([BUG]))).result.skills[0].findings;
    const blockers = ({ result }) => result.skills.flatMap(({ findings }) => findings);

    for (const args of [['--full'], ['--tier=full'], ['--tier=trivial'], []]) {
      const lucky = await job(reviewer([], false), { args });
      expect(blockers(lucky)).toMatchObject([{ fingerprint, verified: true }]);
      expect(lucky.requests.filter(isVerification)).toEqual([]);
    }

    await push({
      'src/cart.js': CART.change['src/cart.js'].replace('index <= items.length; ', '\n    (index<=items.length);\n'),
    });
    const reformatted = await job(reviewer([], true));
    expect(reformatted.reviews[0].prompt).toContain(fingerprint);
    expect(reformatted.requests.filter(isVerification)).toHaveLength(1);
    expect(blockers(reformatted)).toMatchObject([{ fingerprint, verified: true }]);

    await push({ 'README.md': 'More.\n' });
    const outage = await job((request) => (isVerification(request) ? { status: 400 } : submit()));
    expect(blockers(outage)).toMatchObject([{ fingerprint, verified: false }]);
    expect((await job(reviewer([], false))).result.verdict).toBe('no_blocking_issues');
  });

  it('carries nothing from a block that was edited, or copied from another pull request', async () => {
    const { world, pull, job, summary } = await pullRequestIn(giteaWorld);
    const twin = await anotherPullRequest(world, 'twin', CART.change);
    await twin.job(reviewer());
    await job(reviewer([BUG]));
    const genuine = await summary();

    for (const block of [
      blockOf(await twin.summary()),
      blockOf(genuine).replace(/v1 (.)/, 'v1 $1$1'),
      blockOf(genuine).replace(/\w+ -->/, 'unsigned -->'),
    ]) {
      await pull.editComment('author', genuine, genuine.body.replace(blockOf(genuine), block));
      const { sent, result } = await job(reviewer([BUG]));
      expect([sent, result.verdict]).toEqual([['src/cart.js'], 'has_blocking_issues']);
      expect((await summary()).body).toContain('Nothing was carried');
    }
  });

  it('never reads or edits a stranger’s look-alike, and keeps one summary for each comment.id', async () => {
    const { world, pull, job, summaries, status } = await pullRequestIn(giteaWorld);
    const lookAlike = await pull.comment(
      'stranger',
      (await job(reviewer(), { args: ['--no-publish'] })).result.comment.markdown,
    );

    expect((await job(reviewer([BUG]))).sent).toEqual(['src/cart.js']);
    world.clone.git('checkout', '--quiet', 'main');
    world.clone.commit({ '.pragent/config.yml': 'comment: { id: second }\n' });
    await world.clone.push('main');
    await job(reviewer());

    expect((await pull.comments())[0]).toEqual(lookAlike);
    expect((await summaries()).map(({ body }) => /### .*/.exec(body)[0])).toEqual([
      '### ❌ 1 blocking issue',
      '### ✅ No blocking issues',
    ]);
    expect((await status()).name).toBe('pragent:second');
  });
});

describe('re-reviews on a fake GitHub', () => {
  const dismissalIn = ({ skills }) =>
    `/pragent dismiss ${skills.flatMap(({ findings }) => findings).find((each) => !each.duplicate_of).fingerprint} Meant`;

  it('keeps one row and one dismissal as the tier falls and rises', async () => {
    const { pull, job, summary } = await pullRequestIn(githubWorld);
    const at = (tier) => job(reviewer([BUG]), { args: [`--tier=${tier}`] });
    await at('full');
    const { result } = await at('lite');
    expect((await summary()).body).toContain('1 blocking issue');

    await pull.comment('maintainer', dismissalIn(result));
    for (const tier of ['full', 'lite']) {
      await at(tier);
      expect((await summary()).body).toContain('No blocking issues (1 dismissed)');
    }
    expect(await pull.inlineComments()).toHaveLength(1);
  });

  it('pays for no triage on the retry after a dismissal, when a blocker had passed it over', async () => {
    const { pull, job, push } = await pullRequestIn(githubWorld);
    await job(reviewer([BUG]));
    await push({ 'src/cart.js': `// Moved.\n${CART.change['src/cart.js']}` });
    await pull.comment('maintainer', dismissalIn((await job(reviewer([BUG]))).result));
    const { result, requests } = await job(reviewer([BUG]));

    expect([result.verdict, requests]).toEqual(['no_blocking_issues', []]);
  });

  it('carries nothing under another model, with --full, or for a file that failed', async () => {
    const { job } = await pullRequestIn(githubWorld, {
      change: { 'a.js': numberedLines(60), 'z.js': numberedLines(60) },
    });
    const args = ['--context-limit=4000'];
    await job((request) => (filesSent(request).includes('z.js') ? { status: 400 } : submit()), { args });

    expect((await job(reviewer(), { args })).sent).toEqual(['z.js']);
    expect((await job(reviewer(), { args: ['--full'] })).sent).toHaveLength(2);
    expect((await job(reviewer(), { args: ['--no-previous-review'] })).sent).toHaveLength(2);
    expect((await job(reviewer(), { args: ['--model=claude-opus-5'] })).sent).toHaveLength(2);
  });

  it('reports a new blocker at the place of one that was fixed', async () => {
    const { job, push } = await pullRequestIn(githubWorld);
    await job(reviewer([BUG]));
    await push({ 'src/prices.js': 'export const priceOf = (item) => item?.cents;\n' });
    const successor = { ...BUG, title: 'The total becomes NaN' };
    const { result } = await job((request) =>
      isVerification(request) ? decide(request.prompt.includes('NaN')) : submit([successor]),
    );

    expect(result.skills[0].findings).toMatchObject([{ title: successor.title, verified: true }]);
  });

  it('does not publish the review of a head that has been replaced', async () => {
    const { job, push, summaries } = await pullRequestIn(githubWorld);
    const { code, stderr } = await job(async () => push({ 'later.js': 'later();\n' }).then(() => submit()), {
      args: ['--tier=lite'],
    });

    expect([code, await summaries()]).toEqual([0, []]);
    expect(stderr).toContain('has moved on');
  });

  it('holds all pushes under the pull request’s ceiling', async () => {
    const before = { '.pragent/config.yml': 'max_pr_cost_usd: 1\n' };
    const { job, push } = await pullRequestIn(githubWorld, { before, change: TEN_FILES });
    await job(() => ({ ...submit(), usage: { input: 330_000, output: 100 } }));
    await push({ 'lib/f1.js': 'changed();\n' });
    const { requests, result } = await job(reviewer());

    expect(requests).toEqual([]);
    expect(result.comment.markdown).toMatch(/budget exceeded, partial review.*pull request's ceiling/);
  });
});
