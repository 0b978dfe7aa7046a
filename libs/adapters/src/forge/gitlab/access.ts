import type { AccessCheck, ForgeRepository, Person } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment, unlessAnswered } from '../http';
import { refuseJobToken, type Api } from './api';

const DEVELOPER = 30;

const memberReply = z.object({
  access_level: z.number(),
  state: z.string(),
  /** `awaiting` while a member waits for a seat. */
  membership_state: z.string().default('active'),
});

/** `members/all` includes people who inherit their role from a group. */
export async function canWrite({ http, projectPath }: Api, { id }: Person): Promise<boolean> {
  const path = `${projectPath}/members/all/${encodeSegment(id)}`;
  const member = await unlessAnswered([403, 404], http.get(path, memberReply));
  return member?.state === 'active' && member.membership_state === 'active' && member.access_level >= DEVELOPER;
}

export async function checkAccess(api: Api): ReturnType<ForgeRepository['checkAccess']> {
  refuseJobToken(api);
  const { http, projectPath, connection } = api;
  const self = connection.token === undefined ? undefined : await api.self();
  // GitLab shows the default branch only to those who may read the code.
  const project = await http.get(projectPath, z.object({ default_branch: z.string().nullish() }));
  const mergeRequests = await unlessAnswered([403], http.get(`${projectPath}/merge_requests?per_page=1`, z.unknown()));
  const mayPost = self ? await hasApiScope(api) : false;
  const mayPush = self && (await canWrite(api, self)) ? mayPost : false;

  const check = (right: string, granted: AccessCheck['granted'], role: string): AccessCheck => ({
    right,
    granted,
    fix: `Give GITLAB_TOKEN the scope "api", and its user the role ${role}.`,
  });
  return {
    identity: self?.login ?? 'nobody (GITLAB_TOKEN is not set)',
    checks: [
      check('read the code', project.default_branch !== undefined, 'Reporter'),
      check('read pull requests', mergeRequests !== undefined, 'Reporter'),
      check('write comments', mergeRequests === undefined ? false : mayPost, 'Reporter'),
      check('set commit statuses', mayPush, 'Developer'),
    ],
  };
}

/** An OAuth or a fine-grained token does not tell. */
async function hasApiScope({ http }: Api): Promise<AccessCheck['granted']> {
  const reply = z.object({ scopes: z.array(z.string()) });
  const token = await unlessAnswered([400, 401, 403, 404], http.get('/personal_access_tokens/self', reply));
  return token && !token.scopes.includes('granular') ? token.scopes.includes('api') : 'unknown';
}
