import { plural, sideOf, type DiffPosition, type InlineDraft, type Thread } from '@pragent/domain';
import * as z from 'zod';
import { answered } from '../http';
import type { PullApi } from './api';
import { editComment, isOwnCopy } from './comments';
import { graphql } from './graphql';
import { readReviewThreads, restIdOf } from './read-comments';

/** A thread is resolved by its node id and edited through its first comment, so its id holds both. */
const threadId = (nodeId: string, firstCommentId: string): string => `${nodeId}:${restIdOf(firstCommentId)}`;
const nodeIdOf = ({ id }: Thread): string => id.slice(0, id.lastIndexOf(':'));

export async function listThreads(api: PullApi): Promise<Thread[]> {
  return (await readReviewThreads(api)).flatMap(({ nodeId, resolved, comments }) => {
    const first = comments[0]?.comment;
    if (!first?.isOwn) return [];
    const hasReplies = comments.some(({ comment }) => !comment.isOwn);
    return [{ id: threadId(nodeId, first.id), body: first.body, resolved, hasReplies }];
  });
}

export const editThread = (api: PullApi, { id }: Thread, body: string): Promise<void> =>
  editComment(api, { kind: 'inline', id }, body);

export async function setResolved(api: PullApi, thread: Thread, resolved: boolean): Promise<void> {
  const verb = resolved ? 'resolve' : 'unresolve';
  const operation = {
    purpose: `${verb} a thread`,
    needs: 'write access to contents, beside pull requests',
    document: `mutation ($id: ID!) { ${verb}ReviewThread(input: { threadId: $id }) { thread { id } } }`,
    data: z.unknown(),
  };
  await graphql(api, operation, { id: nodeIdOf(thread) });
}

/** One review is one notification, but a bad anchor fails all of it unnamed. So a refused review is halved. */
export async function createThreads(
  api: PullApi,
  headId: string,
  drafts: readonly InlineDraft[],
): Promise<{ draft: InlineDraft; reason: string }[]> {
  if (drafts.length === 0) return [];
  try {
    await createReview(api, headId, drafts);
    return [];
  } catch (error) {
    if (!answered(error, 422)) throw error;
    if (drafts.length === 1) return drafts.map((draft) => ({ draft, reason: error.message }));
    const half = Math.ceil(drafts.length / 2);
    return [
      ...(await createThreads(api, headId, drafts.slice(0, half))),
      ...(await createThreads(api, headId, drafts.slice(half))),
    ];
  }
}

async function createReview(api: PullApi, headId: string, drafts: readonly InlineDraft[]): Promise<void> {
  const review = {
    commit_id: headId,
    event: 'COMMENT',
    // GitHub documents the body as required for this event.
    body: `${plural(drafts.length, 'finding')} on changed lines.`,
    comments: drafts.map((draft) => ({ path: draft.path, body: draft.body, ...anchorOf(draft) })),
  };
  const lookFor = async () => {
    const threads = await readReviewThreads(api);
    const isPosted = (draft: InlineDraft) =>
      threads.some(
        ({ path, comments: [first] }) => path === draft.path && first && isOwnCopy(first.comment, draft.body),
      );
    return drafts.every(isPosted) || undefined;
  };
  await api.http.create(`${api.repoPath}/pulls/${api.number}/reviews`, review, z.unknown(), lookFor);
}

const placeOf = (position: DiffPosition) =>
  sideOf(position) === 'head' ? { side: 'RIGHT', line: position.head } : { side: 'LEFT', line: position.base };

function anchorOf(draft: InlineDraft) {
  const end = placeOf(draft.end);
  // A range that ends on a removed line is numbered on the old side, where its start has a number there.
  const start = placeOf(
    end.side === 'LEFT' && draft.start.base !== undefined ? { base: draft.start.base } : draft.start,
  );
  const isOneLine = start.side === end.side && start.line === end.line;
  return isOneLine ? end : { ...end, start_side: start.side, start_line: start.line };
}
