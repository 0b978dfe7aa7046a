import * as z from 'zod';
import { instant } from '../shared/host';

/** An entry in GitHub's list of pull requests, and in Gitea's. */
export const listedPull = z.object({
  id: z.number(),
  number: z.number(),
  head: z.object({ sha: z.string() }),
  draft: z.boolean().default(false),
  created_at: instant,
  updated_at: instant,
});

export function summaryOf({ number, head, draft, created_at, updated_at }: z.infer<typeof listedPull>) {
  return { number, headId: head.sha, draft, createdAt: created_at, updatedAt: updated_at };
}
