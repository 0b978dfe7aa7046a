import { eventually } from '../testing/eventually';
import { pullRequestIn, request } from '../testing/gitea-world';

const WRITERS = ['bot', 'author', 'maintainer'];

/** The organisation `acme` on Gitea, with a webhook to the server. */
export async function createOrganisation({ url, users }, webhook) {
  const api = (user, method, path, body) => request(`token ${users[user].token}`, method, `${url}/api/v1${path}`, body);
  const create = (path, body) => api('operator', 'POST', path, body);

  await create('/orgs', { username: 'acme', description: "pragent's demo. The reviews here are scripted." });
  const units = ['repo.code', 'repo.issues', 'repo.pulls'];
  const team = await create('/orgs/acme/teams', {
    name: 'developers',
    permission: 'write',
    includes_all_repositories: true,
    units_map: Object.fromEntries(units.map((unit) => [unit, 'write'])),
  });
  for (const login of WRITERS) {
    await api('operator', 'PUT', `/teams/${team.id}/members/${login}`);
    await api(login, 'PATCH', '/user/settings', { full_name: `Demo ${login}` });
  }
  await create('/orgs/acme/hooks', {
    type: 'gitea',
    active: true,
    events: ['pull_request', 'issue_comment'],
    config: { ...webhook, content_type: 'json' },
  });

  return {
    async addRepository({ repo, description, files }) {
      const root = `/repos/${repo}`;
      const blobs = new Map();

      /** Resolves to the commit's id. `branches` has Gitea's `branch` and `new_branch`. */
      async function commit(message, changes, branches) {
        const branch = branches.new_branch ?? branches.branch;
        const files = Object.entries(changes).map(([path, text]) => {
          const sha = blobs.get(`${branch}:${path}`);
          return { path, operation: sha ? 'update' : 'create', sha, content: Buffer.from(text).toString('base64') };
        });
        const made = await api('author', 'POST', `${root}/contents`, { message, files, ...branches });
        for (const { path, sha } of made.files) blobs.set(`${branch}:${path}`, sha);
        return made.commit.sha;
      }

      await create('/orgs/acme/repos', { name: repo.split('/')[1], description, default_branch: 'main' });
      await commit('Start', { 'README.md': `# ${repo}\n\n${description}\n`, ...files }, { new_branch: 'main' });
      await eventually(async () => !(await api('operator', 'GET', root)).empty);

      return {
        async open({ title, path, code }) {
          const branch = title.toLowerCase().replace(/\W+/g, '-');
          await commit(title, { [path]: code }, { branch: 'main', new_branch: branch });
          const pull = await api('author', 'POST', `${root}/pulls`, { head: branch, base: 'main', title });
          return {
            ...pullRequestIn({ api, root }, pull),
            push: (message, files) => commit(message, files, { branch }),
          };
        },
      };
    },
  };
}
