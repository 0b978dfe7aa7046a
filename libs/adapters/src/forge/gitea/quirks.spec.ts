import { beforeAll, describe, expect, it } from '@jest/globals';
import { runGit } from '@pragent/testing/forge-world';
import { relayTo } from '@pragent/testing/gitea-relay';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { giteaRepository } from './repository';

const AWKWARD = {
  'say "hi"\tthere.txt': 'one\n',
  'b/with space.txt': 'no final newline',
  'dos.txt': 'one\r\ntwo\r\n',
  'nested.patch': 'diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n',
};
const WITHOUT_LINES = { 'empty.txt': '', 'logo.png': Buffer.from([0, 1, 2]) };

const draft = (body, head, path = 'cart.js') => ({ body, path, basePath: path, start: { head }, end: { head } });
const bodies = (comments) => comments.map(({ body }) => body);

describeOnGitea('the Gitea adapter', () => {
  let world, root, base, head, pull, pullRequest, forge;

  const connect = (more, number = pull.number) =>
    giteaRepository({ ...world.connection('bot'), ...more }).pullRequest(number);
  const relayed = async (answer, more) => connect({ ...(await relayTo(world.connection('bot'), answer)), ...more });
  const posted = async (pattern) => bodies(await pull.inlineComments()).filter((body) => pattern.test(body));
  const reviewsPath = () => `${root}/pulls/${pull.number}/reviews`;
  const pendingReviews = async () =>
    (await world.api('bot', 'GET', reviewsPath())).filter(({ state }) => state === 'PENDING');
  const startReview = (body, more) =>
    world.api('bot', 'POST', reviewsPath(), {
      event: 'PENDING',
      body: 'unfinished',
      comments: [{ path: 'cart.js', new_position: 1, body }],
      ...more,
    });

  beforeAll(async () => {
    world = await giteaWorld({ 'cart.js': 'old\n' });
    root = `/repos/${world.address.repo}`;
    base = world.clone.git('rev-parse', 'HEAD');
    world.clone.git('checkout', '--quiet', '-b', 'feature');
    head = world.clone.commit({ 'cart.js': '1\n2\n3\n4\n', ...AWKWARD, ...WITHOUT_LINES });
    pull = await world.openPullRequest({ branch: 'feature', title: 'Change', description: '' });
    forge = connect();
    pullRequest = await forge.readPullRequest();
  });

  describe('reviews', () => {
    it('finds lines in files with awkward names and content, in one review', async () => {
      const drafts = Object.keys(AWKWARD).map((path) => draft(`awkward ${path}`, 1, path));
      const lineless = Object.keys(WITHOUT_LINES).map((path) => draft('awkward', 1, path));
      const before = await world.api('bot', 'GET', reviewsPath());

      const refused = await forge.createThreads(pullRequest, [...drafts, ...lineless]);
      expect(refused.map((refusal) => refusal.draft)).toEqual(lineless);
      expect(await posted(/^awkward/)).toEqual(bodies(drafts));
      expect(await world.api('bot', 'GET', reviewsPath())).toHaveLength(before.length + 1);
    });

    it('clears a stuck review of its own, without publishing it', async () => {
      await expect(startReview('<!-- pragent:finding --> stuck', { commit_id: 'f'.repeat(40) })).rejects.toThrow('500');
      expect(await pendingReviews()).toHaveLength(1);

      expect(await forge.createThreads(pullRequest, [draft('after the stuck one', 1)])).toEqual([]);
      expect(await posted(/stuck/)).toEqual(['after the stuck one']);
      expect(await pendingReviews()).toEqual([]);
    });

    it("neither deletes, publishes nor lists a person's unfinished review", async () => {
      const { id } = await startReview('private thoughts');

      const refused = await forge.createThreads(pullRequest, [draft('public thoughts', 1)]);
      expect(refused).toMatchObject([{ reason: expect.stringContaining('review in progress') }]);
      expect(await posted(/thoughts/)).toEqual([]);
      expect(bodies(await forge.listComments())).not.toContain('private thoughts');
      expect(await pendingReviews()).toMatchObject([{ id, comments_count: 1 }]);
      await world.api('bot', 'DELETE', `${reviewsPath()}/${id}`);
    });

    it('posts the others once when the server fails halfway on one draft', async () => {
      const failing = await relayed(async (method, _, body) => {
        if (method !== 'POST' || !body.includes('halfway bad')) return undefined;
        await startReview(JSON.parse(body).comments[0].body);
        return 500;
      });
      const drafts = [draft('halfway good', 1), draft('halfway bad', 2)];

      expect(await failing.createThreads(pullRequest, drafts)).toEqual([
        { draft: drafts[1], reason: expect.stringContaining('500') },
      ]);
      expect(await posted(/halfway/)).toEqual(['halfway good']);
      expect(await pendingReviews()).toEqual([]);
    });

    it('refuses lines that were counted in an older commit', async () => {
      const refused = await forge.createThreads({ ...pullRequest, headId: base }, [draft('stale', 1)]);
      expect(refused).toMatchObject([{ reason: 'the pull request has a newer commit' }]);
      expect(await posted(/stale/)).toEqual([]);
    });

    it('keeps threads apart on one line, and sees what a person resolved', async () => {
      await pull.commentOnLine('author', { path: 'cart.js', line: 4 }, 'before ours');
      await forge.createThreads(pullRequest, [draft('shared a', 4), draft('shared b', 4)]);
      await pull.resolve('maintainer', (await pull.inlineComments()).at(-2));

      expect((await forge.listThreads()).slice(-2)).toMatchObject([
        { body: 'shared a', resolved: true, hasReplies: false },
        { body: 'shared b', resolved: false, hasReplies: false },
      ]);
    });

    it('resolves through the routes of newer servers', async () => {
      const requests = [];
      const newer = await relayed((method, path) => requests.push(`${method} ${path}`) && 204);
      await newer.setResolved({ id: '7' }, true);
      await newer.setResolved({ id: '7' }, false);

      expect(requests).toEqual([`POST ${root}/pulls/comments/7/resolve`, `POST ${root}/pulls/comments/7/unresolve`]);
    });
  });

  describe('tokens', () => {
    it('needs no more than three scopes', async () => {
      const token = await world.createToken('bot', ['write:repository', 'write:issue', 'read:user']);
      const narrow = connect({ token });
      const comment = await narrow.createComment('narrow');

      expect(await narrow.listComments()).toContainEqual(comment);
      expect(await narrow.createThreads(await narrow.readPullRequest(), [draft('narrow', 3)])).toEqual([]);
      expect(await narrow.canWrite(world.users.author)).toBe(true);
    });

    it('names the scopes that a token lacks', async () => {
      const connection = { ...world.connection('bot'), token: await world.createToken('bot', ['write:repository']) };
      const { checks } = await giteaRepository(connection).checkAccess();

      expect(checks.filter(({ granted }) => granted === false).map(({ fix }) => fix)).toEqual([
        'Give GITEA_TOKEN the scope read:user.',
        'Give GITEA_TOKEN the scope write:issue.',
      ]);
      await expect(connect(connection).listComments()).rejects.toThrow('Give it the scope read:user.');
    });
  });

  it('stores a long comment in any script undamaged', async () => {
    const comment = await forge.createComment('Short.');
    for (let shift = 0; shift < 25; shift++) {
      const body = '.'.repeat(shift) + 'é❌💡x'.repeat(1500);
      await forge.editComment(comment, body);
      expect((await forge.listComments()).find(({ id }) => id === comment.id).body).toBe(body);
    }
  });

  it('names whoever added a label again', async () => {
    const issue = `${root}/issues/${pull.number}`;
    await pull.addLabel('maintainer', 'pragent:skip');
    await world.api('maintainer', 'DELETE', `${issue}/labels`);
    await pull.addLabel('author', 'pragent:skip');

    expect(await forge.whoLabelled('pragent:skip')).toMatchObject({ login: 'author' });
  });

  it('finds a status among more than a page of others', async () => {
    const status = { name: 'pragent', state: 'success', description: 'Fine', url: pull.url };
    for (let index = 0; index < 60; index++) {
      if (index === 5 || index === 55) await forge.ensureStatus(base, { ...status, description: `At ${index}` });
      await world.api('author', 'POST', `${root}/statuses/${base}`, { context: `job ${index}`, state: 'success' });
    }
    await forge.ensureStatus(base, { ...status, description: 'At 55' });
    await forge.ensureStatus(base, { ...status, description: 'At 5' });

    const ours = (await world.statuses(base)).filter(({ name }) => name === 'pragent');
    expect(ours.map(({ description }) => description)).toEqual(['At 5', 'At 55', 'At 5']);
  });

  it('finds the merge base just after the target was merged in, and keeps the head once closed', async () => {
    const { git, commit, push } = world.clone;
    git('branch', 'merging', head);
    const merging = await world.openPullRequest({ branch: 'merging', title: 'Merging', description: '' });
    git('checkout', '--quiet', 'main');
    const tips = ['first', 'second', 'third'].map((name) => commit({ [name]: name }));
    git('checkout', '--quiet', 'merging');
    for (const tip of tips.slice(0, 2)) git('merge', '--quiet', '--no-edit', tip);
    const headId = git('rev-parse', 'HEAD');
    await push('main');
    await push('merging');

    const expected = { headId, targetId: tips[2], baseId: tips[1] };
    expect(await connect({}, merging.number).readPullRequest()).toMatchObject(expected);

    await merging.close();
    commit({ later: 'later' });
    await push('merging');
    expect(await connect({}, merging.number).readPullRequest()).toMatchObject({ state: 'closed', headId });
  });

  it("counts a reader's AGit pull request as a fork", async () => {
    const options = ['-o', 'topic=agit', '-o', 'title=AGit'];
    await runGit(world.clone.dir, 'push', '--quiet', ...options, world.cloneUrl('stranger'), `${head}:refs/for/main`);
    const { number } = (await world.api('bot', 'GET', `${root}/pulls`)).find(({ title }) => title === 'AGit');

    expect(await connect({}, number).readPullRequest()).toMatchObject({ fromFork: true, headId: head, baseId: base });
  });

  it('renders Markdown for other tests', async () => {
    expect(await world.renderMarkdown('**bold**')).toContain('<strong>bold</strong>');
  });

  it('reads and writes after the repository is renamed', async () => {
    const name = world.address.repo.split('/')[1];
    await world.api('operator', 'PATCH', root, { name: `${name}-renamed` });

    expect(await forge.readPullRequest()).toMatchObject({ headId: head, url: expect.stringContaining('-renamed/') });
    await forge.createComment('after the rename');
    expect(bodies(await forge.listComments()).at(-1)).toBe('after the rename');
  });
});
