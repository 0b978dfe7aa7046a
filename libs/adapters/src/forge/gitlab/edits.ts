import * as z from 'zod';
import { unlessAnswered } from '../http';
import { graphqlUrl, type MergeRequestApi } from './api';
import type { Note } from './discussions';

const EDITORS = `query ($project: ID!, $iid: String!, $after: String) {
  project(fullPath: $project) {
    mergeRequest(iid: $iid) {
      notes(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { id lastEditedBy { id } } }
    }
  }
}`;

const notesPage = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: z.array(z.object({ id: z.string(), lastEditedBy: z.object({}).nullable() })),
});
const editorsReply = z.object({
  errors: z.tuple([]).optional(),
  data: z.object({ project: z.object({ mergeRequest: z.object({ notes: notesPage }) }) }),
});

/**
 * REST has only `updated_at`, which a reaction or resolving also moves. GraphQL names the editor. Where it does not
 * answer, as on an older server, a touched note counts as edited: a command is then ignored rather than trusted.
 */
export async function editedNoteIds(api: MergeRequestApi, notes: readonly Note[]): Promise<ReadonlySet<number>> {
  const suspects = new Set(notes.filter((note) => note.updated_at !== note.created_at).map(({ id }) => id));
  const { repo } = api.connection;
  const url = graphqlUrl(api);

  for (let after: string | null = null; suspects.size > 0;) {
    const body: object = { query: EDITORS, variables: { project: repo, iid: String(api.number), after } };
    const reply = await unlessAnswered([401, 403, 404], api.http.send('POST', url, body, z.unknown()));
    const page = editorsReply.safeParse(reply).data?.data.project.mergeRequest.notes;
    // An id reads like `gid://gitlab/DiffNote/12`.
    for (const { id, lastEditedBy } of page?.nodes ?? []) {
      if (lastEditedBy === null) suspects.delete(Number(id.split('/').at(-1)));
    }
    if (!page?.pageInfo.hasNextPage) break;
    after = page.pageInfo.endCursor;
  }
  return suspects;
}
