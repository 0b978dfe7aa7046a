import type { Forge, ForgeRepository, ForgeTraits } from '@pragent/domain';
import type { ForgeConnection } from '../connection';
import { encodePath, encodeSegment, gitRemote, pullRequestKey } from '../http';
import { canWrite, checkAccess } from './access';
import { gitlabApi, type MergeRequestApi } from './api';
import { createComment, editNote, listComments } from './comments';
import { listThreadFeedback } from './feedback';
import { whoLabelled } from './labels';
import { headRef, readPullRequest } from './merge-request';
import { ensureStatus } from './status';
import { createThreads, editThread, listThreads, setResolved } from './threads';

const TRAITS: ForgeTraits = {
  // GitLab documents characters. Counting bytes also satisfies a version that counts those.
  commentLimit: { size: 1_000_000, unit: 'bytes' },
  statusByDefault: false,
  suggestionFence: (lines) => `suggestion:-${lines - 1}+0`,
};

export function gitlabRepository(connection: ForgeConnection): ForgeRepository {
  const api = gitlabApi(connection);
  return {
    pullRequest: (number) =>
      gitlabMergeRequest({ ...api, number, mergeRequestPath: `${api.projectPath}/merge_requests/${number}` }),
    checkAccess: () => checkAccess(api),
  };
}

function gitlabMergeRequest(api: MergeRequestApi): Forge {
  const { connection, number } = api;
  return {
    key: pullRequestKey(connection, number),
    remote: gitRemote(connection, 'oauth2', headRef(number)),
    traits: TRAITS,
    readPullRequest: () => readPullRequest(api),
    linkTo(commit, path, line, endLine) {
      const file = `${api.projectUrl}/-/blob/${encodeSegment(commit)}/${encodePath(path)}`;
      if (line === null) return file;
      // Without `plain`, Markdown is rendered and has no lines.
      return `${file}?plain=1#L${line}${endLine !== null && endLine > line ? `-${endLine}` : ''}`;
    },
    listComments: () => listComments(api),
    listThreads: () => listThreads(api),
    listThreadFeedback: () => listThreadFeedback(api),
    canWrite: (person) => canWrite(api, person),
    whoLabelled: (label) => whoLabelled(api, label),
    createComment: (body) => createComment(api, body),
    editComment: ({ id }, body) => editNote(api, id, body),
    createThreads: ({ headId }, drafts) => createThreads(api, headId, drafts),
    editThread: (thread, body) => editThread(api, thread, body),
    setResolved: (thread, resolved) => setResolved(api, thread, resolved),
    ensureStatus: (commit, status) => ensureStatus(api, commit, status),
  };
}
