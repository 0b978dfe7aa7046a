import { ForgeError, oneLine, shorten, visible, type Person, type ThreadFeedback } from '@pragent/domain';
import * as z from 'zod';
import { threadFeedback } from '../thread-feedback';
import { graphqlUrl, type MergeRequestApi } from './api';

/** A skin tone is a suffix, as in `thumbsup_tone2`. */
const THUMBS = { up: /^thumbsup(_tone\d)?$/, down: /^thumbsdown(_tone\d)?$/ };

// REST would take a request for each note.
const REACTED_THREADS = `query ($project: ID!, $iid: String!, $after: String) {
  project(fullPath: $project) {
    mergeRequest(iid: $iid) {
      discussions(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          resolvedBy { id username }
          notes(first: 1) {
            nodes { id body author { id username } awardEmoji(first: 100) { nodes { emoji: name user { id username } } } }
          }
        }
      }
    }
  }
}`;

/** An id reads like `gid://gitlab/User/12`. */
const user = z
  .object({ id: z.string(), username: z.string() })
  .transform(({ id, username }): Person => ({ id: id.slice(id.lastIndexOf('/') + 1), login: username }))
  .nullable();

const firstNote = z.object({
  id: z.string(),
  body: z.string(),
  author: user,
  awardEmoji: z.object({ nodes: z.array(z.object({ emoji: z.string(), user })) }).nullable(),
});

const discussions = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: z.array(z.object({ resolvedBy: user, notes: z.object({ nodes: z.array(firstNote) }) })),
});

const pageReply = z.object({
  errors: z.array(z.object({ message: z.string() })).optional(),
  data: z.object({ project: z.object({ mergeRequest: z.object({ discussions }).nullable() }).nullable() }).nullish(),
});

async function readPage(api: MergeRequestApi, after: string | null): Promise<z.infer<typeof discussions>> {
  const url = graphqlUrl(api);
  const variables = { project: api.connection.repo, iid: String(api.number), after };
  const { data, errors } = await api.http.send('POST', url, { query: REACTED_THREADS, variables }, pageReply);
  const page = data?.project?.mergeRequest?.discussions;
  if (page) return page;
  const said = shorten(oneLine(errors?.[0]?.message ?? 'no such merge request'), 300);
  throw new ForgeError('rejected', visible(`POST ${url} to list the reactions was answered with: ${said}`));
}

export async function listThreadFeedback(api: MergeRequestApi): Promise<ThreadFeedback[]> {
  const self = await api.self();
  let page = await readPage(api, null);
  const all = [...page.nodes];
  while (page.pageInfo.hasNextPage) {
    page = await readPage(api, page.pageInfo.endCursor);
    all.push(...page.nodes);
  }
  return all.flatMap(({ resolvedBy, notes }) =>
    notes.nodes
      .filter(({ id, author }) => id.includes('/DiffNote/') && author?.id === self.id)
      .map(({ body, awardEmoji }) =>
        threadFeedback({ body, resolvedBy, reactions: awardEmoji?.nodes ?? [] }, THUMBS, self.id),
      ),
  );
}
