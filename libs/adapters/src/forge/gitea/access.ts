import { ForgeError, type AccessCheck, type ForgeRepository } from '@pragent/domain';
import * as z from 'zod';
import { unlessAnswered } from '../http';
import type { Api } from './api';

const repositoryReply = z.object({ permissions: z.object({ pull: z.boolean(), push: z.boolean() }) });

export async function checkAccess(api: Api): ReturnType<ForgeRepository['checkAccess']> {
  const { http, repoPath, connection } = api;
  const { permissions } = await http.get(repoPath, repositoryReply);
  const mayRead = async (path: string) =>
    (await unlessAnswered([403, 404], http.get(`${repoPath}/${path}?limit=1`, z.unknown()))) !== undefined;
  const self = await api.self().catch((error: unknown) => {
    if (error instanceof ForgeError && error.kind === 'forbidden') return undefined;
    throw error;
  });

  const hasToken = connection.token !== undefined;
  // Gitea tells whether a token has a scope for writing only when it tries.
  const perhaps = (possible: boolean) => (hasToken && possible ? 'unknown' : false);
  const check = (right: string, granted: AccessCheck['granted'], scope: string, role?: string): AccessCheck => ({
    right,
    granted,
    fix: `Give GITEA_TOKEN the scope ${scope}${role ? `, and its user ${role} access to the repository` : ''}.`,
  });
  return {
    identity: self?.login ?? (hasToken ? 'a token that may not read its user' : 'nobody (GITEA_TOKEN is not set)'),
    checks: [
      check('read the code', permissions.pull, 'write:repository', 'read'),
      check('read pull requests', await mayRead('pulls'), 'write:repository', 'read'),
      check('recognise its own comments', self !== undefined, 'read:user'),
      check('write comments', perhaps(await mayRead('issues/comments')), 'write:issue'),
      check('set commit statuses', perhaps(permissions.push), 'write:repository', 'write'),
    ],
  };
}
