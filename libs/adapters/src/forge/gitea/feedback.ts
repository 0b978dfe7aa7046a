import type { ThreadFeedback } from '@pragent/domain';
import * as z from 'zod';
import { unlessAnswered } from '../http';
import { threadFeedback } from '../thread-feedback';
import { personReply, type PullApi } from './api';
import { listInline, startsThread } from './comments';

const THUMBS = { up: /^\+1$/, down: /^-1$/ };

/** No reactions read as `null`. */
const reactionsReply = z.array(z.object({ content: z.string(), user: personReply.nullable() })).nullable();

/** Gitea tells of reactions only comment by comment. */
export async function listThreadFeedback(api: PullApi): Promise<ThreadFeedback[]> {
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
