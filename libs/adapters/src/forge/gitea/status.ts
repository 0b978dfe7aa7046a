import { oneLine, shorten, type CommitStatus } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment } from '../http';
import { PAGE, type Api } from './api';

/** Gitea stores more, but shows a single line. */
const DESCRIPTION_LENGTH = 255;

const statusReply = z.object({
  id: z.number(),
  context: z.string(),
  /** Written as `state`. */
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});

export async function ensureStatus({ http, repoPath }: Api, commit: string, status: CommitStatus): Promise<void> {
  const path = `${repoPath}/statuses/${encodeSegment(commit)}`;
  const description = shorten(oneLine(status.description), DESCRIPTION_LENGTH);

  const lookFor = async () => {
    // The default order is by the second, which lets entries slip between pages.
    const all = await http.list(`${path}?sort=highestindex&${PAGE}`, statusReply);
    const current = all.sort((a, b) => a.id - b.id).findLast(({ context }) => context === status.name);
    const isSame =
      current?.status === status.state && current.description === description && current.target_url === status.url;
    return isSame ? current : undefined;
  };
  if (await lookFor()) return;
  const wanted = { context: status.name, state: status.state, description, target_url: status.url };
  await http.create(path, wanted, z.unknown(), lookFor);
}
