import type { Comment } from '@pragent/domain';
import * as z from 'zod';
import type { PullApi } from './api';
import { restPerson } from './people';
import { commentId, readConversation, readReviewThreads, restIdOf } from './read-comments';

export async function listComments(api: PullApi): Promise<Comment[]> {
  const conversation = await readConversation(api);
  const inline = (await readReviewThreads(api)).flatMap(({ comments }) => comments);
  return [...conversation, ...inline]
    .sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt))
    .map(({ comment }) => comment);
}

const created = z
  .object({ id: z.number(), body: z.string(), html_url: z.string(), user: restPerson })
  .transform(({ id, body, html_url, user }): Comment => ({
    id: commentId('conversation', id),
    kind: 'conversation',
    author: user,
    isOwn: true,
    edited: false,
    body,
    url: html_url,
  }));

export const isOwnCopy = (comment: Comment, body: string): boolean =>
  comment.isOwn && comment.body.trim() === body.trim();

export function createComment(api: PullApi, body: string): Promise<Comment> {
  const lookFor = async () =>
    (await readConversation(api)).findLast(({ comment }) => isOwnCopy(comment, body))?.comment;
  return api.http.create(`${api.repoPath}/issues/${api.number}/comments`, { body }, created, lookFor);
}

export async function editComment(
  { http, repoPath }: PullApi,
  { kind, id }: Pick<Comment, 'kind' | 'id'>,
  body: string,
): Promise<void> {
  const path = `${repoPath}/${kind === 'inline' ? 'pulls' : 'issues'}/comments/${restIdOf(id)}`;
  await http.send('PATCH', path, { body }, z.unknown());
}
