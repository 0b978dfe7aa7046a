import type { Comment, Person, Thread, ThreadFeedback } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment, unlessAnswered } from '../http';
import { threadFeedback } from '../shared/thread-feedback';
import { personReply, type GiteaPullApi } from './api';

const commentReply = z.object({
  id: z.number(),
  user: personReply,
  body: z.string(),
  html_url: z.string(),
  created_at: z.string(),
  updated_at: z.string(),
});

const inlineReply = commentReply.extend({
  path: z.string(),
  position: z.number(),
  /** The line on the base side, despite its name. */
  original_position: z.number(),
  resolver: personReply.nullish(),
});

const reviewReply = z.object({
  id: z.number(),
  /** A team that was asked to review is none. */
  user: personReply.nullable(),
  state: z.string(),
  comments_count: z.number(),
});

export type GiteaReview = z.infer<typeof reviewReply>;
type InlineComment = z.infer<typeof inlineReply>;
type ReviewComment = InlineComment & { readonly review: GiteaReview };

/** Both kinds of comment draw their ids from one sequence. */
const oldestFirst = (a: { readonly id: number }, b: { readonly id: number }): number => a.id - b.id;

const conversationPath = ({ repoPath, number }: GiteaPullApi): string => `${repoPath}/issues/${number}/comments`;

function toComment(reply: z.infer<typeof commentReply>, kind: Comment['kind'], selfId: string | undefined): Comment {
  return {
    id: String(reply.id),
    kind,
    author: reply.user,
    isOwn: reply.user.id === selfId,
    // The API shows an edit only by these times. They are whole seconds, and a push that outdates a line moves them too.
    edited: reply.updated_at !== reply.created_at,
    body: reply.body,
    url: reply.html_url,
  };
}

export const listReviews = ({ http, pullPath }: GiteaPullApi): Promise<GiteaReview[]> =>
  http.list(`${pullPath}/reviews`, reviewReply);

export const commentsOf = async ({ http, pullPath }: GiteaPullApi, review: GiteaReview): Promise<InlineComment[]> =>
  (await unlessAnswered([404], http.list(`${pullPath}/reviews/${review.id}/comments`, inlineReply))) ?? [];

/** Gitea lists inline comments only review by review. A reply joins the review that it answers. */
async function listInline(api: GiteaPullApi): Promise<ReviewComment[]> {
  const comments = [];
  for (const review of await listReviews(api)) {
    if (review.state === 'PENDING' || review.comments_count === 0) continue;
    comments.push(...(await commentsOf(api, review)).map((comment) => ({ ...comment, review })));
  }
  return comments.sort(oldestFirst);
}

export async function listComments(api: GiteaPullApi): Promise<Comment[]> {
  const self = await api.self();
  const conversation = await api.http.list(conversationPath(api), commentReply);
  const inline = await listInline(api);
  return [...conversation, ...inline]
    .sort(oldestFirst)
    .map((reply) => toComment(reply, 'review' in reply ? 'inline' : 'conversation', self?.id));
}

/** No comment names a parent. Gitea shows all that are on one line as one conversation. */
const onSameLine = (a: InlineComment, b: InlineComment): boolean =>
  a.path === b.path && a.position === b.position && a.original_position === b.original_position;

const startsThread = ({ user, review }: ReviewComment, self: Person | undefined): boolean =>
  user.id === self?.id && review.user?.id === self.id;

export async function listThreads(api: GiteaPullApi): Promise<Thread[]> {
  const self = await api.self();
  const comments = await listInline(api);
  const others = comments.filter(({ user }) => user.id !== self?.id);
  return comments
    .filter((comment) => startsThread(comment, self))
    .map((comment) => ({
      id: String(comment.id),
      body: comment.body,
      resolved: Boolean(comment.resolver),
      hasReplies: others.some((other) => other.id > comment.id && onSameLine(other, comment)),
    }));
}

export async function createComment(api: GiteaPullApi, body: string): Promise<Comment> {
  const path = conversationPath(api);
  const reply = await api.http.create(path, { body }, commentReply, async () => {
    const self = await api.self();
    const comments = await api.http.list(path, commentReply);
    return comments.findLast((comment) => comment.user.id === self?.id && comment.body === body);
  });
  return toComment(reply, 'conversation', reply.user.id);
}

/** Works on both kinds. */
export async function editComment({ http, repoPath }: GiteaPullApi, id: string, body: string): Promise<void> {
  await http.send('PATCH', `${repoPath}/issues/comments/${encodeSegment(id)}`, { body }, z.unknown());
}

/** Gitea has these routes from 1.26. */
export async function setResolved({ http, repoPath }: GiteaPullApi, thread: Thread, resolved: boolean): Promise<void> {
  const path = `${repoPath}/pulls/comments/${encodeSegment(thread.id)}/${resolved ? 'resolve' : 'unresolve'}`;
  await unlessAnswered([404, 405], http.send('POST', path, undefined, z.unknown()));
}

const THUMBS = { up: /^\+1$/, down: /^-1$/ };

/** No reactions read as `null`. */
const reactionsReply = z.array(z.object({ content: z.string(), user: personReply.nullable() })).nullable();

/** Gitea tells of reactions only comment by comment. */
export async function listThreadFeedback(api: GiteaPullApi): Promise<ThreadFeedback[]> {
  const self = await api.self();
  const feedback = [];
  for (const { id, body, resolver } of (await listInline(api)).filter((comment) => startsThread(comment, self))) {
    const path = `${api.repoPath}/issues/comments/${id}/reactions`;
    const reply = (await unlessAnswered([404], api.http.get(path, reactionsReply))) ?? [];
    const reactions = reply.map(({ content, user }) => ({ emoji: content, user }));
    feedback.push(threadFeedback({ body, resolvedBy: resolver, reactions }, THUMBS, self?.id));
  }
  return feedback;
}
