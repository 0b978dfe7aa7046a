import type { Comment } from '@pragent/domain';
import * as z from 'zod';
import type { MergeRequestApi } from './api';
import { findOwn, noteReply, readDiscussions, type Note } from './discussions';
import { editedNoteIds } from './edits';

const commentFacts = ({ projectUrl, number }: MergeRequestApi, { id, author, body }: Note) => ({
  id: String(id),
  author,
  body,
  url: `${projectUrl}/-/merge_requests/${number}#note_${id}`,
});

export async function listComments(api: MergeRequestApi): Promise<Comment[]> {
  const self = await api.self();
  const discussions = await readDiscussions(api);
  const edited = await editedNoteIds(
    api,
    discussions.flatMap(({ notes }) => notes),
  );
  return discussions
    .flatMap(({ isInline, notes }) => notes.map((note) => ({ isInline, note })))
    .sort((a, b) => a.note.id - b.note.id)
    .map(({ isInline, note }) => ({
      ...commentFacts(api, note),
      kind: isInline ? 'inline' : 'conversation',
      isOwn: note.author.id === self.id,
      edited: edited.has(note.id),
    }));
}

/** A plain note, since an open discussion can block the merge. */
export async function createComment(api: MergeRequestApi, body: string): Promise<Comment> {
  const lookFor = async () => (await findOwn(api, body, ({ isInline }) => !isInline))?.first;
  const note = await api.http.create(`${api.mergeRequestPath}/notes`, { body }, noteReply, lookFor);
  return { ...commentFacts(api, note), kind: 'conversation', isOwn: true, edited: false };
}

export async function editNote({ http, mergeRequestPath }: MergeRequestApi, id: string, body: string): Promise<void> {
  await http.send('PUT', `${mergeRequestPath}/notes/${id}`, { body }, z.unknown());
}
