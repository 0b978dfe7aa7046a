import { beforeAll, expect, it } from '@jest/globals';
import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { giteaRepository } from './repository';

const WRITERS = ['owner', 'teammate', 'other-team', 'collaborator'];
const NON_WRITERS = ['reader', 'triager', 'old-triager', 'reading-collaborator', 'outsider'];

describeOnGitea("who may write to an organization's repository on Gitea", () => {
  let world;
  const people = {};
  const admin = (method, path, body) => world.api('operator', method, path, body);

  async function addTeam(name, rights, members, repos) {
    const { id } = await admin('POST', '/orgs/acme/teams', { name, ...rights });
    for (const member of members) await admin('PUT', `/teams/${id}/members/${member}`);
    for (const repo of repos) await admin('PUT', `/teams/${id}/repos/acme/${repo}`);
  }

  async function entitled(repo, asker, token = world.users[asker].token) {
    const forge = giteaRepository({ ...world.connection('bot'), repo: `acme/${repo}`, token }).pullRequest(1);
    const logins = [];
    for (const person of Object.values(people)) if (await forge.canWrite(person)) logins.push(person.login);
    return logins;
  }

  // Only writing teams have `plain`. `mixed` has all the teams.
  beforeAll(async () => {
    world = await giteaWorld();
    for (const login of [...WRITERS, ...NON_WRITERS]) {
      const user = {
        username: login,
        email: `${login}@example.invalid`,
        password: 'a test password',
        must_change_password: false,
      };
      people[login] = { id: String((await admin('POST', '/admin/users', user)).id), login };
    }
    await admin('POST', '/orgs', { username: 'acme' });
    const both = ['plain', 'mixed'];
    for (const name of both) {
      await admin('POST', '/orgs/acme/repos', { name, private: true });
      const collaborators = { collaborator: 'write', maintainer: 'write', 'reading-collaborator': 'read' };
      for (const [login, permission] of Object.entries(collaborators)) {
        await admin('PUT', `/repos/acme/${name}/collaborators/${login}`, { permission });
      }
    }
    const [owners] = await admin('GET', '/orgs/acme/teams');
    await admin('PUT', `/teams/${owners.id}/members/owner`);
    const units = (code, more) => ({ units_map: { 'repo.code': code, 'repo.pulls': 'read', ...more } });
    await addTeam('ours', units('write', { 'repo.pulls': 'write' }), ['bot', 'teammate'], both);
    await addTeam('theirs', units('write'), ['other-team'], both);
    await addTeam('readers', units('read'), ['reader', 'reading-collaborator'], ['mixed']);
    await addTeam('triagers', units('read', { 'repo.issues': 'write' }), ['triager'], ['mixed']);
    await addTeam('old-triagers', { permission: 'write', units: ['repo.issues'] }, ['old-triager'], ['mixed']);
  });

  it('is exact for any token when every team may push', async () => {
    const narrow = await world.createToken('maintainer', ['write:repository', 'write:issue', 'read:user']);
    expect(await entitled('plain', 'maintainer', narrow)).toEqual(WRITERS);
  });

  it('is exact for an owner, who sees into every team', async () => {
    expect(await entitled('mixed', 'operator')).toEqual(WRITERS);
  });

  it("knows all writers but those of other teams for a team's member", async () => {
    expect(await entitled('mixed', 'bot')).toEqual(['owner', 'teammate', 'collaborator']);
  });

  it('knows only the owners from outside the organization', async () => {
    expect(await entitled('mixed', 'maintainer')).toEqual(['owner']);
  });

  it('goes by the id, since a login can pass to someone else', async () => {
    const forge = giteaRepository({ ...world.connection('bot'), repo: 'acme/mixed' }).pullRequest(1);
    expect(await forge.canWrite({ id: people.reader.id, login: 'owner' })).toBe(false);
    expect(await forge.canWrite({ id: people.owner.id, login: 'former-name' })).toBe(true);
  });
});
