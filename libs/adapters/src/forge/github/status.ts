import { oneLine, shorten, type CommitStatus } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment } from '../http';
import type { Api } from './api';

const DESCRIPTION_LENGTH = 140;

const statusReply = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

export async function ensureStatus({ http, repoPath }: Api, commit: string, status: CommitStatus): Promise<void> {
  // GitHub refuses a description with four-byte characters, which most emoji are.
  const text = oneLine(status.description).replace(/[\u{10000}-\u{10ffff}]/gu, '\ufffd');
  const wanted = {
    context: status.name,
    state: status.state,
    description: shorten(text, DESCRIPTION_LENGTH),
    target_url: status.url,
  };
  const sha = encodeSegment(commit);

  const lookFor = async () => {
    const newestFirst = await http.list(`${repoPath}/commits/${sha}/statuses?per_page=100`, statusReply);
    const current = newestFirst.find(({ context }) => context.toLowerCase() === wanted.context.toLowerCase());
    const isSame =
      current?.state === wanted.state &&
      (current.description ?? '') === wanted.description &&
      (current.target_url ?? '') === wanted.target_url;
    return isSame || undefined;
  };
  if (!(await lookFor())) await http.create(`${repoPath}/statuses/${sha}`, wanted, z.unknown(), lookFor);
}
