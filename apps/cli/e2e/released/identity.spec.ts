import { afterEach, describe, expect, it } from '@jest/globals';
import { dismissFindings } from '@pragent/sdk';
import { startFakeGithub } from '@pragent/testing/fake-forges/github/index';
import { modelThat, WORKSPACE } from '@pragent/testing/pragent';
import { pullRequestOn } from '@pragent/testing/releases/pull-request';
import { buildAt, checkoutOf, git, releasesIn } from '@pragent/testing/releases/release';
import { reviewer } from '@pragent/testing/scripts';
import { tempDir } from '@pragent/testing/temp-dir';

const build = buildAt(WORKSPACE, tempDir());
const fingerprintsIn = (findings) => findings.map(({ fingerprint }) => fingerprint).sort();

describe.each(releasesIn(WORKSPACE))('the fingerprints that %s gave', (_, release) => {
  const reported = release.data('accepted/findings.yml');
  const reworded = reported.map((finding) => ({ ...finding, category: 'bug', title: 'Wrong', explanation: 'It is.' }));
  let forge;
  afterEach(() => forge?.close());

  it('hold with their threads and dismissal, under another category and in renamed files', async () => {
    forge = await startFakeGithub();
    const { repo, pull, push, restore, args, env } = pullRequestOn(forge, release, 'second-push');
    restore(release.data('written/github/comments.json'), { signsAgain: true });
    const commit = 'commit refs/heads/renamed\ncommitter Test <test@example.com> 1767225600 +0000\ndata 0\n';
    const renames = ['cart', 'tax', 'discount'].map((name) => `R src/${name}.js src/shop/${name}.js\n`);
    git(repo.dir, ['fast-import', '--quiet'], `${commit}from refs/heads/second-push\n${renames.join('')}`);
    repo.afterPush();
    push('renamed');
    const posted = () => pull.comments.map(({ id, thread }) => [id, thread?.resolved]);
    const postedBefore = posted();
    const model = await modelThat(
      reviewer(reworded.map((each) => ({ ...each, file: each.file.replace('src', 'src/shop') }))),
    );
    const [now] = (await build.json(args, { env, model })).skills;
    const [then] = release.data('written/github/result.json').skills;

    expect(now.findings.map(({ id, file }) => [id, file])).toEqual(
      then.findings.map(({ id, file }) => [id, file.replace('src', 'src/shop')]),
    );
    expect(fingerprintsIn(now.dismissed)).toEqual(fingerprintsIn(then.dismissed));
    expect(posted()).toEqual(postedBefore);
  });

  describe('still dismiss through the library, in a result of the agent', () => {
    const [then] = release.data('written/agent/result.json').skills;
    const dismissals = [...then.findings, ...then.suppressed].map(({ fingerprint, severity }) => ({
      fingerprint,
      severity,
      by: 'maintainer',
      reason: 'Meant.',
    }));
    const sure = (findings) => findings.map((finding) => ({ ...finding, confidence: 0.9 }));

    it.each([
      ['that knows no earlier one', sure(reported), []],
      ['under another category', reworded, ['--previous', release.path('written/agent/result.json')]],
    ])('%s', async (_name, findings, previous) => {
      const args = [...checkoutOf(release, tempDir()).agentArgs, ...previous, '--result=-'];
      const result = JSON.parse(await build.run(args, { model: await modelThat(reviewer(findings)) }));
      const [skill] = dismissFindings(result, dismissals).skills;

      expect(result.skills[0].findings.length).toBeGreaterThanOrEqual(then.findings.length);
      expect([skill.findings, fingerprintsIn(skill.dismissed)]).toEqual([
        [],
        fingerprintsIn(result.skills[0].findings),
      ]);
    });
  });
});
