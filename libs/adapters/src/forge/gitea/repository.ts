import { ForgeError, type AccessCheck, type Forge, type ForgeRepository } from '@pragent/domain';
import * as z from 'zod';
import { encodePath, encodeSegment, gitRemote, listMerged, pullRequestKey, unlessAnswered } from '../http';
import type { ForgeConnection } from '../shared/connection';
import { gitea } from '.';
import { giteaApi, PAGE, type GiteaApi, type GiteaPullApi } from './api';
import { createComment, editComment, listComments, listThreadFeedback, listThreads, setResolved } from './comments';
import {
  ensureStatus,
  headRefOf,
  isAboutHead,
  readFile,
  listCommits,
  listPushers,
  readPullRequest,
  readStatus,
  whoLabelled,
} from './pull-request';
import { readIssue } from './issues';
import { acknowledge, createReply, readOwnLogin } from './replies';
import { createThreads } from './reviews';
import { canWrite } from './writers';

/** Gitea goes by the token alone, whatever the name beside it. */
const GIT_USER = 'pragent';

const branchReply = z.object({ default_branch: z.string() });

export function giteaRepository(connection: ForgeConnection): ForgeRepository {
  const api = giteaApi(connection);
  return {
    remote: gitRemote(connection, GIT_USER, 'HEAD'),
    pullRequest: (number) => giteaPullRequest({ ...api, number, pullPath: `${api.repoPath}/pulls/${number}` }),
    listMergedPullRequests: (since) =>
      listMerged(api.http, `${api.repoPath}/pulls?state=closed&sort=recentupdate&${PAGE}`, since),
    readDefaultFile: async (path) =>
      readFile(api, (await api.http.get(api.repoPath, branchReply)).default_branch, path),
    checkAccess: () => checkAccess(api),
  };
}

function giteaPullRequest(api: GiteaPullApi): Forge {
  const { connection, number } = api;
  const mergeBases = new Map<string, string | undefined>();
  return {
    key: pullRequestKey(connection, number),
    remote: gitRemote(connection, GIT_USER, headRefOf(number)),
    traits: gitea.traits,
    readPullRequest: () => readPullRequest(api, mergeBases),
    readIssue: (issue) => readIssue(api, issue),
    listCommits: ({ baseId, headId }) => listCommits(api, baseId, headId),
    listPushers: ({ headId }) => listPushers(api, headId),
    linkTo(commit, path, line, endLine) {
      const { webUrl, repo } = connection;
      const file = `${webUrl}/${encodePath(repo)}/src/commit/${encodeSegment(commit)}/${encodePath(path)}`;
      if (line === null) return file;
      // Markdown is otherwise rendered, and then has no lines.
      return `${file}?display=source#L${line}${endLine !== null && endLine > line ? `-L${endLine}` : ''}`;
    },
    listComments: () => listComments(api),
    listThreads: () => listThreads(api),
    listThreadFeedback: () => listThreadFeedback(api),
    canWrite: (person) => canWrite(api, person),
    whoLabelled: (label) => whoLabelled(api, label),
    createComment: (body) => createComment(api, body),
    editComment: ({ id }, body) => editComment(api, id, body),
    readOwnLogin: () => readOwnLogin(api),
    acknowledge: (comment) => acknowledge(api, comment),
    createReply: (to, body) => createReply(api, to, body),
    createThreads: ({ headId }, drafts) => createThreads(api, headId, drafts),
    editThread: ({ id }, body) => editComment(api, id, body),
    setResolved: (thread, resolved) => setResolved(api, thread, resolved),
    ensureStatus: (commit, status) => ensureStatus(api, commit, status),
    ensureAnyStatus: (commit, status) => ensureStatus(api, commit, status),
    readStatus: (commit, name) => readStatus(api, commit, name),
    readFile: (commit, path) => readFile(api, commit, path),
    isAboutHead: (comment, { headId }) => isAboutHead(api, comment, headId),
  };
}

const repositoryReply = z.object({ permissions: z.object({ pull: z.boolean(), push: z.boolean() }) });

export async function checkAccess(api: GiteaApi): ReturnType<ForgeRepository['checkAccess']> {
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
