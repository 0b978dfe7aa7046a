import type { Person } from '@pragent/domain';
import * as z from 'zod';
import { personReply, type PullApi } from './api';

/** The body of a label's event; it is empty for a removal. */
const ADDED = '1';

const eventReply = z.object({
  id: z.number(),
  type: z.string(),
  body: z.string(),
  user: personReply.nullable(),
  label: z.object({ name: z.string() }).nullable(),
});

export async function whoLabelled({ http, repoPath, number }: PullApi, name: string): Promise<Person | undefined> {
  // Asked for no page, Gitea gives the whole timeline. Its total counts only the entries in the reply.
  const events = await http.list(`${repoPath}/issues/${number}/timeline`, eventReply);
  const last = events
    .sort((a, b) => a.id - b.id)
    .findLast(({ type, body, label }) => type === 'label' && body === ADDED && label?.name === name);
  return last?.user ?? undefined;
}
