import type { Person, ThreadFeedback } from '@pragent/domain';
import * as z from 'zod';
import { threadFeedback } from '../thread-feedback';
import type { PullApi } from './api';
import { ACTOR_FIELDS, graphqlPerson } from './people';
import { listing, readListing } from './read-comments';

const THUMBS = { up: /^THUMBS_UP$/, down: /^THUMBS_DOWN$/ };

const user = z
  .object({ databaseId: z.number().nullable(), login: z.string() })
  .transform(({ databaseId, login }): Person => ({ id: String(databaseId), login }))
  .nullable();

const firstComment = z.object({
  body: z.string(),
  author: graphqlPerson,
  reactions: z.object({ nodes: z.array(z.object({ emoji: z.string(), user })) }),
});

// A query of its own: asking for the reactions of every reply too would pass GitHub's limit of 500,000 nodes.
const REACTED_THREADS = listing(
  'reviewThreads',
  `resolvedBy { databaseId login }
  comments(first: 1) {
    nodes { body author { ${ACTOR_FIELDS} } reactions(first: 100) { nodes { emoji: content user { databaseId login } } } }
  }`,
  z.object({ resolvedBy: user, comments: z.object({ nodes: z.array(firstComment) }) }),
);

export async function listThreadFeedback(api: PullApi): Promise<ThreadFeedback[]> {
  const { ownId, nodes } = await readListing(api, REACTED_THREADS);
  return nodes.flatMap(({ resolvedBy, comments }) =>
    comments.nodes
      .filter(({ author }) => author.id === ownId)
      .map(({ body, reactions }) => threadFeedback({ body, resolvedBy, reactions: reactions.nodes }, THUMBS, ownId)),
  );
}
