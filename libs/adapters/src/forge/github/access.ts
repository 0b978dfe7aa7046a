import type { AccessCheck, ForgeRepository } from '@pragent/domain';
import * as z from 'zod';
import { unlessAnswered } from '../http';
import type { Api } from './api';
import { graphql } from './graphql';
import { branchTip } from './pull-request';

const VIEWER = {
  purpose: 'learn whose token it is',
  needs: 'to be a personal, app or Actions token',
  document: 'query { viewer { login } }',
  data: z.object({ viewer: z.object({ login: z.string() }) }),
};

const repositoryReply = z.object({
  default_branch: z.string(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

const succeeds = async (request: Promise<unknown>) => (await unlessAnswered([403, 404], request)) !== undefined;

export async function checkAccess(api: Api): ReturnType<ForgeRepository['checkAccess']> {
  const { http, repoPath, connection } = api;
  const login = connection.token === undefined ? undefined : (await graphql(api, VIEWER)).viewer.login;
  const repository = await http.get(repoPath, repositoryReply);

  // `permissions` is a person's role, and says nothing about an app. GitHub tells a token's own rights only by refusing.
  const mayComment = login === undefined ? false : 'unknown';
  const mayPush = login?.endsWith('[bot]') || repository.permissions?.push ? mayComment : false;
  const check = (right: string, granted: AccessCheck['granted'], permission: string): AccessCheck => ({
    right,
    granted,
    fix: `Give GITHUB_TOKEN the permission "${permission}", or the scope "repo" and a user who may push.`,
  });
  return {
    identity: login ?? 'nobody (GITHUB_TOKEN is not set)',
    checks: [
      check('read the code', await succeeds(branchTip(api, repository.default_branch)), 'contents: read'),
      check(
        'read pull requests',
        await succeeds(http.get(`${repoPath}/pulls?per_page=1`, z.unknown())),
        'pull-requests: read',
      ),
      check('write comments', mayComment, 'pull-requests: write'),
      check('set commit statuses', mayPush, 'statuses: write'),
    ],
  };
}
