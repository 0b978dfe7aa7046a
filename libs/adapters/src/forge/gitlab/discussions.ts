import * as z from 'zod';
import { person, type MergeRequestApi } from './api';

export const noteReply = z.object({
  id: z.number(),
  type: z.string().nullable(),
  body: z.string(),
  author: person,
  system: z.boolean(),
  created_at: z.string(),
  updated_at: z.string(),
  resolved: z.boolean().nullish(),
  position: z.object({ new_path: z.string().nullish() }).nullish(),
});
export type Note = z.infer<typeof noteReply>;

export interface Discussion {
  readonly id: string;
  readonly isInline: boolean;
  readonly first: Note;
  /** The first one too. */
  readonly notes: readonly Note[];
}

/** Without system notes, which GitLab also puts inside a thread, in the name of whoever pushed. */
export async function readDiscussions({ http, mergeRequestPath }: MergeRequestApi): Promise<Discussion[]> {
  const reply = z.object({ id: z.string(), notes: z.array(noteReply) });
  return (await http.list(`${mergeRequestPath}/discussions?per_page=100`, reply)).flatMap((discussion) => {
    const notes = discussion.notes.filter(({ system }) => !system);
    const [first] = notes;
    return first ? [{ id: discussion.id, isInline: first.type === 'DiffNote', first, notes }] : [];
  });
}

/** GitLab drops carriage returns and final white space from a note. */
const asStored = (body: string): string => body.replaceAll('\r', '').trim();

/** The newest discussion that the token's identity started with this text. */
export async function findOwn(
  api: MergeRequestApi,
  body: string,
  isInPlace: (discussion: Discussion) => boolean,
): Promise<Discussion | undefined> {
  const self = await api.self();
  return (await readDiscussions(api))
    .filter(isInPlace)
    .findLast(({ first }) => first.author.id === self.id && asStored(first.body) === asStored(body));
}
