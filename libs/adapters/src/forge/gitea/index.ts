import type { Forge, ForgeRepository, ForgeTraits } from '@pragent/domain';
import type { ForgeConnection } from '../connection';
import { encodePath, encodeSegment, gitRemote, pullRequestKey } from '../http';
import { checkAccess } from './access';
import { giteaApi, type PullApi } from './api';
import { createComment, editComment, listComments, listThreads, setResolved } from './comments';
import { listThreadFeedback } from './feedback';
import { whoLabelled } from './labels';
import { headRefOf, readPullRequest } from './pull-request';
import { createThreads } from './reviews';
import { ensureStatus } from './status';
import { canWrite } from './writers';

const TRAITS: ForgeTraits = {
  // Gitea sets no limit. This stays well under the megabyte that a reverse proxy allows by default.
  commentLimit: { size: 250_000, unit: 'bytes' },
  statusByDefault: true,
};

/** Serves Forgejo too. */
export function giteaRepository(connection: ForgeConnection): ForgeRepository {
  const api = giteaApi(connection);
  return {
    pullRequest: (number) => giteaPullRequest({ ...api, number, pullPath: `${api.repoPath}/pulls/${number}` }),
    checkAccess: () => checkAccess(api),
  };
}

function giteaPullRequest(api: PullApi): Forge {
  const { connection, number } = api;
  return {
    key: pullRequestKey(connection, number),
    // Gitea goes by the token alone, whatever the name beside it.
    remote: gitRemote(connection, 'pragent', headRefOf(number)),
    traits: TRAITS,
    readPullRequest: () => readPullRequest(api),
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
    createThreads: ({ headId }, drafts) => createThreads(api, headId, drafts),
    editThread: ({ id }, body) => editComment(api, id, body),
    setResolved: (thread, resolved) => setResolved(api, thread, resolved),
    ensureStatus: (commit, status) => ensureStatus(api, commit, status),
  };
}
