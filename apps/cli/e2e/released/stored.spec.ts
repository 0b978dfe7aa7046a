import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { startFakeGithub } from '@pragent/testing/fake-forges/github/index';
import { startFakeGitlab } from '@pragent/testing/fake-forges/gitlab/index';
import { WORKSPACE } from '@pragent/testing/pragent';
import { pullRequestOn } from '@pragent/testing/releases/pull-request';
import { buildAt, bundlesIn, checkoutOf, filesSent, modelOf, releasesIn } from '@pragent/testing/releases/release';
import { tempDir } from '@pragent/testing/temp-dir';

const build = buildAt(WORKSPACE, tempDir());
const FORGES = { github: startFakeGithub, gitlab: startFakeGitlab };

const findingsOf = ({ skills: [{ findings, dismissed }] }) => ({ findings, dismissed });
/** A later build may have more settings, and may word their origins otherwise. */
const byKey = (settings) => Object.fromEntries(settings.map(({ key, value, locked }) => [key, { value, locked }]));

describe.each(releasesIn(WORKSPACE))('what %s stored', (_, release) => {
  const written = (name) => release.data(`written/${name}`);
  const bundles = bundlesIn(release.path('written/runs'));
  let model;
  let forge;
  beforeEach(async () => {
    model = await modelOf(release);
    forge = undefined;
  });
  afterEach(() => Promise.all([model.close(), forge?.close()]));

  async function reviewedOn(type) {
    forge = await FORGES[type]();
    const opened = pullRequestOn(forge, release, 'second-push');
    opened.restore(written(`${type}/comments.json`), { signsAgain: true });
    const review = (...args) => build.json([...opened.args, ...args], { env: opened.env, model });
    return { ...opened, review, before: written(`${type}/result.json`) };
  }

  it.each(Object.keys(FORGES))('carries the review in a comment on %s, and posts nothing twice', async (type) => {
    const { pull, review, before } = await reviewedOn(type);
    const posted = () => pull.comments.map(({ id, thread }) => [id, thread?.resolved]);
    const [postedBefore, runs] = [posted(), tempDir()];
    const result = await review('--runs-dir', runs);

    expect(filesSent(model.requests)).toEqual([]);
    expect(model.requests).toHaveLength(0);
    expect(result).toMatchObject({ base: before.base, head: before.head, verdict: 'has_blocking_issues' });
    expect(findingsOf(result)).toMatchObject(findingsOf(before));
    const [{ files, summaries, checks, confidence }] = before.skills;
    const carried = [...files.carried, ...files.reviewed].sort();
    expect(result.skills[0]).toMatchObject({ files: { carried, reviewed: [] }, summaries, checks, confidence });
    expect(posted()).toEqual(postedBefore);
    expect(pull.comments[0].body).toContain(before.skills[0].dismissed[0].reason);

    // The block also knows which run raised each finding, which feedback is credited to.
    const outcomesIn = (dir) =>
      readFileSync(join(dir, 'runs.jsonl'), 'utf8')
        .match(/.+/g)
        .map((line) => JSON.parse(line))
        .filter(({ type }) => type === 'finding_outcome')
        .map(({ fingerprint, outcome, by, skill, model }) => ({ fingerprint, outcome, by, skill, model }));
    expect(outcomesIn(runs)).toEqual(outcomesIn(release.path('written/runs')));

    const [{ settings, profile, instructions }] = bundlesIn(runs);
    expect(byKey(settings)).toMatchObject(byKey(bundles[0].settings));
    expect({ profile, instructions }).toMatchObject({
      profile: bundles[0].profile,
      instructions: bundles[0].instructions,
    });
  });

  it('counts what the hidden block says was spent against the ceiling of the pull request', async () => {
    const { push, review, before } = await reviewedOn('gitlab');
    const policy = join(tempDir(), 'policy.yml');
    writeFileSync(
      policy,
      `{ max_pr_cost_usd: ${written('stats.json').total.cost_usd}, locked: [max_pr_cost_usd], prices: ${JSON.stringify(release.data('accepted/config.yml').prices)} }`,
    );
    push('third-push');
    const result = await review('--org-policy', policy);

    expect(model.requests).toHaveLength(0);
    expect(result.skills[0].files.not_reviewed).toMatchObject([
      { path: 'src/shipping.js', cause: { kind: 'budget_exceeded' } },
    ]);
    expect(result.skills[0].findings.map(({ id }) => id)).toEqual(before.skills[0].findings.map(({ id }) => id));
  });

  it('explains, sums up and replays the run history', async () => {
    const runs = tempDir();
    cpSync(release.path('written/runs'), runs, { recursive: true });
    const cwd = checkoutOf(release, tempDir()).dir;

    expect(await build.json(['explain', 'last', '--runs-dir', runs])).toMatchObject(written('explain.json'));
    expect(await build.json(['stats', runs, '--by=skill'])).toMatchObject(written('stats.json'));
    expect(await build.json(['replay', '--last=2', '--runs-dir', runs], { cwd, model })).toMatchObject(
      written('replay.json'),
    );
    expect(filesSent(model.requests).sort()).toEqual(
      bundles.flatMap(({ result }) => result.skills[0].files.reviewed).sort(),
    );
  });

  it('has the agent take the org policy and its earlier result', async () => {
    const [cwd, runs, before] = [tempDir(), tempDir(), written('agent/result.json')];
    const inputs = [
      '--org-policy',
      release.path('accepted/org-policy.yml'),
      '--previous',
      release.path('written/agent/result.json'),
    ];
    const args = [...checkoutOf(release, tempDir()).agentArgs, ...inputs, '--runs-dir', runs, '--result=-'];
    const result = JSON.parse(await build.run(args, { cwd, model }));

    const [bundle] = bundlesIn(runs);
    expect(byKey(bundle.settings)).toMatchObject(byKey(written('agent/settings.json')));
    const named = ({ skills }) => skills.map(({ name, findings, files }) => ({ name, findings, files }));
    expect(named(result)).toMatchObject(named(before));
    const earlier = bundle.plans.flatMap((plan) => plan.earlier.map(({ finding }) => finding.fingerprint));
    expect(earlier.sort()).toEqual(
      before.skills.flatMap(({ findings }) => findings.map((each) => each.fingerprint)).sort(),
    );
    expect(JSON.parse(readFileSync(join(cwd, 'sink.json'), 'utf8'))[0]).toMatchObject({
      type: 'run',
      run_id: result.run_id,
    });
  });

  it('reads the config and the profile that init wrote', async () => {
    const [{ dir }, runs, before] = [checkoutOf(release, tempDir()), tempDir(), written('init/as-read.json')];
    rmSync(join(dir, '.pragent'), { recursive: true });
    cpSync(release.path('written/init'), join(dir, '.pragent'), { recursive: true });
    await build.run(['review', '--tier=lite', '--runs-dir', runs], { cwd: dir, model });

    const [{ settings, profile }] = bundlesIn(runs);
    expect(profile).toMatchObject(before.profile);
    expect(byKey(settings)).toMatchObject(byKey(before.settings));
  });

  it('gives a profile the fingerprints that the release gave it', async () => {
    const { dir } = checkoutOf(release, tempDir());
    rmSync(join(dir, '.pragent'), { recursive: true });
    await build.run(['init'], { cwd: dir });

    const fingerprintsIn = (path) => /^# pragent-wrote .+/m.exec(readFileSync(path, 'utf8'))[0];
    expect(fingerprintsIn(join(dir, '.pragent/profile.yml'))).toBe(
      fingerprintsIn(release.path('written/init/profile.yml')),
    );
  });

  it('scores the eval case as the release did', async () => {
    const report = await build.json(['eval', release.path('accepted/eval-case.yml'), '--skill=code-review'], { model });

    const [{ expected, findings }] = written('eval-report.json').cases;
    expect(report.cases).toMatchObject([{ failure: null, expected, findings }]);
  });
});
