import type { Forge, ForgeRepository, ForgeTraits } from '@pragent/domain';
import type { ForgeConnection } from '../connection';
import { encodePath, encodeSegment, gitRemote, pullRequestKey } from '../http';
import { checkAccess } from './access';
import { githubApi, type PullApi } from './api';
import { createComment, editComment, listComments } from './comments';
import { listThreadFeedback } from './feedback';
import { canWrite, whoLabelled } from './people';
import { readPullRequest } from './pull-request';
import { ensureStatus } from './status';
import { createThreads, editThread, listThreads, setResolved } from './threads';

const TRAITS: ForgeTraits = {
  commentLimit: { size: 65_536, unit: 'characters' },
  statusByDefault: true,
  suggestionFence: () => 'suggestion',
};

export function githubRepository(connection: ForgeConnection): ForgeRepository {
  const api = githubApi(connection);
  return { pullRequest: (number) => githubPullRequest({ ...api, number }), checkAccess: () => checkAccess(api) };
}

function githubPullRequest(api: PullApi): Forge {
  const { connection, number } = api;
  return {
    key: pullRequestKey(connection, number),
    remote: gitRemote(connection, 'x-access-token', `refs/pull/${number}/head`),
    traits: TRAITS,
    readPullRequest: () => readPullRequest(api),
    linkTo(commit, path, line, endLine) {
      const file = `${connection.webUrl}/${encodePath(connection.repo)}/blob/${encodeSegment(commit)}/${encodePath(path)}`;
      if (line === null) return file;
      // Without `plain`, Markdown is rendered and has no lines.
      return `${file}?plain=1#L${line}${endLine !== null && endLine > line ? `-L${endLine}` : ''}`;
    },
    listComments: () => listComments(api),
    listThreads: () => listThreads(api),
    listThreadFeedback: () => listThreadFeedback(api),
    canWrite: (person) => canWrite(api, person),
    whoLabelled: (label) => whoLabelled(api, label),
    createComment: (body) => createComment(api, body),
    editComment: (comment, body) => editComment(api, comment, body),
    createThreads: ({ headId }, drafts) => createThreads(api, headId, drafts),
    editThread: (thread, body) => editThread(api, thread, body),
    setResolved: (thread, resolved) => setResolved(api, thread, resolved),
    ensureStatus: (commit, status) => ensureStatus(api, commit, status),
  };
}
