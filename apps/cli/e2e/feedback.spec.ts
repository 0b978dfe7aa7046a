import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { pullRequestIn } from '@pragent/testing/ci-job';
import { githubWorld, gitlabWorld } from '@pragent/testing/fake-forges/world';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { BUG, CART, fileWith } from '@pragent/testing/samples';
import { reviewer } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';
import { pragent } from '../src/in-process.shared.spec';

const FIXED = { 'src/cart.js': `// Fixed.\n${CART.before['src/cart.js']}` };

/** A pull request whose job has posted `BUG`. All of its jobs share one run history. */
async function reviewed(makeWorld) {
  const opened = await pullRequestIn(makeWorld, { start: pragent });
  const { world, pull } = opened;
  const runs = tempDir();
  const shared = { PRAGENT_RUNS_DIR: runs, PRAGENT_STATE_KEY: 'a key for the tests' };
  const job = (script) => opened.job(script, { env: shared });
  const { result } = await job(reviewer([BUG]));
  const [thread] = await pull.inlineComments();

  const { type, webUrl } = world.address;
  const access = { [`${type.toUpperCase()}_TOKEN`]: world.users.bot.token, PRAGENT_FORGE_URL: webUrl };
  const feedback = (env = {}, ...args) =>
    pragent(['feedback', '--pr', pull.url, ...args], { env: { ...shared, ...access, ...env } });
  const file = join(runs, 'runs.jsonl');
  const outcomes = () =>
    readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((record) => record.type === 'finding_outcome');
  const acts = () => outcomes().map(({ outcome, by }) => `${outcome} ${by}`);
  return { ...opened, result, thread, runs, job, feedback, outcomes, acts };
}

describeOnGitea('on a real Gitea', () => {
  it('counts a thumbs-down once, however often it is collected', async () => {
    const { world, pull, result, thread, job, feedback, outcomes } = await reviewed(giteaWorld);
    const [{ name, model, findings }] = result.skills;
    expect(thread.body).toContain('👍 or 👎');
    await pull.react('maintainer', thread, '-1');
    await pull.react('stranger', thread, '+1');

    await job(reviewer([BUG]));
    await pull.merge();
    await world.api('author', 'DELETE', `/repos/${world.address.repo}/branches/feature`);
    expect(await feedback()).toMatchObject({
      code: 0,
      stdout: `${findings[0].fingerprint}  thumbs down  code-review, blocking, by maintainer\n1 outcome collected.\n`,
    });

    const outcome = {
      type: 'finding_outcome',
      schema_version: 1,
      run_id: result.run_id,
      repo: world.address.repo,
      pr: pull.number,
      outcome_id: outcomes()[0].outcome_id,
      collected_at: expect.stringMatching(/^\d{4}-.*Z$/),
      skill: name,
      model,
      fingerprint: findings[0].fingerprint,
      severity: 'blocking',
      confidence: BUG.confidence,
      outcome: 'thumbs_down',
      by: 'maintainer',
    };
    expect(outcomes()).toEqual([outcome, outcome]);
  });
});

describe('on a fake GitHub', () => {
  it('records a fix but not its own resolving, and still knows the finding afterwards', async () => {
    const { pull, thread, job, push, feedback, acts } = await reviewed(githubWorld);
    await push(FIXED);
    await job(reviewer([], false));
    expect(await pull.inlineComments()).toMatchObject([{ resolved: true }]);
    expect(acts()).toEqual(['fixed null']);

    await pull.react('author', thread, '+1');
    const { stdout } = await feedback({}, '--format=json');
    expect(JSON.parse(stdout).outcomes).toMatchObject([{ outcome: 'thumbs_up', by: 'author' }, { outcome: 'fixed' }]);
  });
});

describe('on a fake GitLab', () => {
  it('records a resolved thread, a thumb with a skin tone and a dismissal, from any page', async () => {
    const { world, pull, result, thread, feedback, acts } = await reviewed(gitlabWorld);
    await pull.react('author', thread, 'thumbsdown_tone3');
    await pull.resolve('author', thread);
    await pull.comment('maintainer', `/pragent dismiss ${result.skills[0].findings[0].id} It is meant`);
    world.forge.maxPageSize = 1;
    await feedback();

    expect(acts()).toEqual(['thumbs_down author', 'resolved author', 'dismissed maintainer']);
  });

  it('finishes a review, and keeps its fix, when the reactions cannot be read', async () => {
    const { world, job, push, acts } = await reviewed(gitlabWorld);
    await push(FIXED);
    world.forge.failNext(/graphql/, { reply: { json: { errors: [{ message: 'Query is too complex' }] } } });
    const { code, stderr } = await job(reviewer([], false));

    expect([code, stderr]).toEqual([0, expect.stringMatching(/Reactions were not collected: .*too complex/)]);
    expect(acts()).toEqual(['fixed null']);
  });

  it('says why it cannot collect or record', async () => {
    const { world, pull, thread, feedback } = await reviewed(gitlabWorld);
    await pull.react('author', thread, '-1');
    const elsewhere = join(tempDir(), 'runs');
    const said = async (env) => {
      const { code, stderr } = await feedback({ PRAGENT_RUNS_DIR: elsewhere, ...env });
      return `${code} ${stderr}`;
    };

    expect(await said({ PRAGENT_STATE_KEY: 'another key' })).toMatch(/^2 .*not signed .*PRAGENT_STATE_KEY.*\n$/);
    expect(await said({ GITLAB_TOKEN: '' })).toMatch(/^2 .*GITLAB_TOKEN is not set.*\n$/);
    expect(await said({ GITLAB_TOKEN: world.users.author.token })).toMatch(/^0 .*has posted no review/);
    expect(await said({ PRAGENT_RUNS_DIR: fileWith('runs', '') })).toMatch(/^4 .*runs\.jsonl failed/);
    expect(existsSync(elsewhere)).toBe(false);
  });
});
