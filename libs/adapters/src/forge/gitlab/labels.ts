import type { Person } from '@pragent/domain';
import * as z from 'zod';
import { person, type MergeRequestApi } from './api';

const eventReply = z.object({
  id: z.number(),
  action: z.string(),
  // Either may have been deleted since.
  user: person.nullable(),
  label: z.object({ name: z.string() }).nullable(),
});

export async function whoLabelled(
  { http, mergeRequestPath }: MergeRequestApi,
  name: string,
): Promise<Person | undefined> {
  const events = await http.list(`${mergeRequestPath}/resource_label_events?per_page=100`, eventReply);
  const last = events
    .sort((a, b) => a.id - b.id)
    .findLast(({ action, label }) => action === 'add' && label?.name === name);
  return last?.user ?? undefined;
}
