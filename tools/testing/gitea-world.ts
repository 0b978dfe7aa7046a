import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeWithService, useService } from '../services/use-service.mjs';
import { eventually } from './eventually';
import { connectionTo, FIRST_FILES, runGit } from './forge-world';
import { newRepo } from './git-repo';
import { signIn } from './gitea-browser';

const ROLES = { bot: 'write', author: 'write', maintainer: 'write', stranger: 'read' };

/** Of the API. It is large, and the same for every world. */
let apiDescription;

export const describeOnGitea = (title, tests) => describeWithService('gitea', title, tests);

/**
 * A `ForgeWorld` on the test run's real Gitea. The users are shared between worlds, and one more, `operator`,
 * administers the server and owns the repository.
 */
export const giteaWorld = async (files = FIRST_FILES) => worldOn(await useService('gitea'), files);

export async function worldOn({ url, users, password }, files) {
  const name = `shop-${randomUUID().slice(0, 8)}`;
  const address = { type: 'gitea', webUrl: url, apiUrl: `${url}/api/v1`, repo: `operator/${name}` };
  const root = `/repos/${address.repo}`;

  // Gitea hashes a token 10,000 times for each request, and this server's passwords once.
  const loginOf = (user) => `Basic ${btoa(`${user}:${password}`)}`;
  /** `path` is below /api/v1. Resolves to the reply's JSON or text, and throws unless it succeeded. */
  const api = (user, method, path, body) => request(loginOf(user), method, address.apiUrl + path, body);
  const cloneUrl = (user, repo = address.repo) => `${url.replace('//', `//${user}:${users[user].token}@`)}/${repo}.git`;

  const submitForm = async (user, path, fields) =>
    (await signIn(url, user, password))(`/${address.repo}${path}`, fields);

  const work = newRepo();
  const forkBranches = new Set();
  const remoteOf = (branch) =>
    forkBranches.has(branch) ? cloneUrl('stranger', `stranger/${name}`) : cloneUrl('author');
  async function push(branch, { force = false } = {}) {
    await runGit(work.dir, 'push', '--quiet', remoteOf(branch), `${force ? '+' : ''}refs/heads/${branch}`);
  }

  await api('operator', 'POST', '/user/repos', { name, private: true, default_branch: 'main' });
  for (const [user, permission] of Object.entries(ROLES)) {
    await api('operator', 'PUT', `${root}/collaborators/${user}`, { permission });
  }
  work.commit(files);
  await push('main');
  // Gitea does much of its work from queues, after it has replied.
  await eventually(async () => !(await api('operator', 'GET', root)).empty);
  apiDescription ??= request(`token ${users.operator.token}`, 'GET', `${url}/swagger.v1.json`);
  const { paths } = await apiDescription;

  return {
    address,
    users,
    canResolve: '/repos/{owner}/{repo}/pulls/comments/{id}/resolve' in paths,
    clone: { ...work, push },
    connection: (user) => connectionTo(address, users[user].token),
    cloneUrl: (user) => cloneUrl(user),
    api,
    renderMarkdown: (text) =>
      api('bot', 'POST', '/markup', { Mode: 'comment', Text: text, Context: `/${address.repo}` }),

    async createToken(user, scopes) {
      return (await api('operator', 'POST', `/users/${user}/tokens`, { name: randomUUID(), scopes })).sha1;
    },

    async openPullRequest({ branch, title, description, target = 'main', fromFork = false, draft = false }) {
      if (fromFork && forkBranches.size === 0) await api('stranger', 'POST', `${root}/forks`, {});
      if (fromFork) forkBranches.add(branch);
      await push(branch);
      const pull = await api(fromFork ? 'stranger' : 'author', 'POST', `${root}/pulls`, {
        head: fromFork ? `stranger:${branch}` : branch,
        base: target,
        title: draft ? `WIP: ${title}` : title,
        body: description,
      });
      return pullRequestIn({ api, submitForm, root }, pull);
    },

    openIssue: async (title, body) => (await api('stranger', 'POST', `${root}/issues`, { title, body })).number,

    async statuses(commit) {
      const all = [];
      for (let page = 1; all.length === (page - 1) * 50; page++) {
        all.push(...(await api('operator', 'GET', `${root}/statuses/${commit}?limit=50&page=${page}`)));
      }
      return all.sort(byId).map(({ context, status, description, target_url }) => ({
        name: context,
        state: status,
        description,
        url: target_url,
      }));
    },

    // The repository goes with the server.
    close: () => Promise.resolve(),
  };
}

/** A `WorldPullRequest`. */
export function pullRequestIn({ api, submitForm, root }, { number, html_url }) {
  const [issue, pull] = [`${root}/issues/${number}`, `${root}/pulls/${number}`];
  const plain = ({ id, user, body }) => ({ id: String(id), author: user.login, body });
  const reviews = async () =>
    (await api('operator', 'GET', `${pull}/reviews`)).filter(({ state }) => state !== 'PENDING');
  const commentsOf = (review) => api('operator', 'GET', `${pull}/reviews/${review.id}/comments`);

  return {
    number,
    url: html_url,
    comment: async (user, body) => plain(await api(user, 'POST', `${issue}/comments`, { body })),

    async commentOnLine(user, { path, line }, body) {
      const review = await api(user, 'POST', `${pull}/reviews`, {
        event: 'COMMENT',
        comments: [{ path, body, new_position: line }],
      });
      return plain((await commentsOf(review))[0]);
    },

    reply: (user, { path, line, side, reviewId }, content) =>
      submitForm(user, `/pulls/${number}/files/reviews/comments`, {
        origin: 'timeline',
        single_review: true,
        reply: reviewId,
        side: side === 'head' ? 'proposed' : 'previous',
        path,
        line,
        content,
      }),

    async review(user, body) {
      await api(user, 'POST', `${pull}/reviews`, { event: 'COMMENT', body });
      return plain((await api(user, 'GET', `${issue}/timeline`)).findLast(({ type }) => type === 'review'));
    },

    reactions: async ({ id }) =>
      ((await api('operator', 'GET', `${root}/issues/comments/${id}/reactions`)) ?? []).map(
        ({ user, content }) => `${user.login} ${content}`,
      ),

    react: (user, { id }, content) => api(user, 'POST', `${root}/issues/comments/${id}/reactions`, { content }),

    resolve: (user, { id }) =>
      submitForm(user, '/issues/resolve_conversation', { origin: 'timeline', action: 'Resolve', comment_id: id }),

    async editComment(user, { id }, body) {
      // Gitea keeps times in whole seconds, and they are all that shows an edit.
      await sleep(1005 - (Date.now() % 1000));
      await api(user, 'PATCH', `${root}/issues/comments/${id}`, { body });
    },

    async addLabel(user, name) {
      const labels = await api(user, 'GET', `${root}/labels`);
      if (!labels.some((label) => label.name === name))
        await api(user, 'POST', `${root}/labels`, { name, color: '#00aabb' });
      await api(user, 'POST', `${issue}/labels`, { labels: [name] });
    },

    close: async () => void (await api('maintainer', 'PATCH', pull, { state: 'closed' })),

    // Gitea answers 405 while it checks for conflicts.
    merge: ({ style = 'merge', deletesBranch = false } = {}) =>
      eventually(() =>
        api('maintainer', 'POST', `${pull}/merge`, { Do: style, delete_branch_after_merge: deletesBranch }).then(
          () => true,
          (error) => (error.status === 405 ? false : Promise.reject(error)),
        ),
      ),

    comments: async () => (await api('operator', 'GET', `${issue}/comments`)).map(plain),

    async inlineComments() {
      const comments = (await Promise.all((await reviews()).map(commentsOf))).flat();
      return comments.sort(byId).map((comment) => ({
        ...plain(comment),
        path: comment.path,
        line: comment.position || comment.original_position,
        side: comment.position ? 'head' : 'base',
        resolved: comment.resolver !== null,
        reviewId: comment.pull_request_review_id,
      }));
    },

    voters: async () =>
      (await reviews())
        .filter(({ state }) => ['APPROVED', 'REQUEST_CHANGES'].includes(state))
        .map(({ user }) => user.login),
  };
}

const byId = (a, b) => a.id - b.id;

export async function request(authorization, method, url, body) {
  const headers = { authorization, 'content-type': 'application/json' };
  const reply = await fetch(url, { method, headers, body: body && JSON.stringify(body) });
  const text = await reply.text();
  if (!reply.ok)
    throw Object.assign(new Error(`${method} ${url} gave ${reply.status}: ${text}`), { status: reply.status });
  return text && reply.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
}
