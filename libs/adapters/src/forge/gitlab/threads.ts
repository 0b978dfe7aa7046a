import type { InlineDraft, Thread } from '@pragent/domain';
import * as z from 'zod';
import { answered } from '../http';
import { whenReady, type MergeRequestApi } from './api';
import { findOwn, readDiscussions } from './discussions';

/** A thread is resolved by its discussion's id and edited through its first note, so its id holds both. */
function pathsOf({ mergeRequestPath }: MergeRequestApi, { id }: Thread) {
  const [discussionId = '', noteId = ''] = id.split(':');
  const discussion = `${mergeRequestPath}/discussions/${discussionId}`;
  return { discussion, note: `${discussion}/notes/${noteId}` };
}

export async function listThreads(api: MergeRequestApi): Promise<Thread[]> {
  const self = await api.self();
  return (await readDiscussions(api))
    .filter(({ isInline, first }) => isInline && first.author.id === self.id)
    .map(({ id, first, notes }) => ({
      id: `${id}:${first.id}`,
      body: first.body,
      resolved: notes.every(({ resolved }) => resolved),
      hasReplies: notes.some(({ author }) => author.id !== self.id),
    }));
}

export async function editThread(api: MergeRequestApi, thread: Thread, body: string): Promise<void> {
  await api.http.send('PUT', pathsOf(api, thread).note, { body }, z.unknown());
}

export async function setResolved(api: MergeRequestApi, thread: Thread, resolved: boolean): Promise<void> {
  await api.http.send('PUT', pathsOf(api, thread).discussion, { resolved }, z.unknown());
}

const versionReply = z.object({
  id: z.number(),
  head_commit_sha: z.string().nullable(),
  base_commit_sha: z.string().nullable(),
  start_commit_sha: z.string().nullable(),
});
type Version = z.infer<typeof versionReply>;

/** One discussion each. Publishing draft notes together would also publish the drafts of the token's owner. */
export async function createThreads(
  api: MergeRequestApi,
  headId: string,
  drafts: readonly InlineDraft[],
): Promise<{ draft: InlineDraft; reason: string }[]> {
  if (drafts.length === 0) return [];
  const version = await whenReady(api, async () => {
    const newestFirst = await api.http.list(`${api.mergeRequestPath}/versions?per_page=100`, versionReply);
    return newestFirst.find(({ head_commit_sha }) => head_commit_sha === headId);
  });
  if (!version) return drafts.map((draft) => ({ draft, reason: `GitLab has no diff of commit ${headId} yet.` }));

  const refused = [];
  for (const draft of drafts) {
    try {
      await createDiscussion(api, version, draft);
    } catch (error) {
      if (!answered(error, 400, 422)) throw error;
      refused.push({ draft, reason: error.message });
    }
  }
  return refused;
}

async function createDiscussion(api: MergeRequestApi, version: Version, draft: InlineDraft): Promise<void> {
  // A range would need both sides' numbers even for an added line. A suggestion's fence reaches up from `end` instead.
  const position = {
    position_type: 'text',
    base_sha: version.base_commit_sha,
    start_sha: version.start_commit_sha,
    head_sha: version.head_commit_sha,
    old_path: draft.basePath,
    new_path: draft.path,
    old_line: draft.end.base,
    new_line: draft.end.head,
  };
  const lookFor = () => findOwn(api, draft.body, ({ first }) => first.position?.new_path === draft.path);
  await api.http.create(`${api.mergeRequestPath}/discussions`, { body: draft.body, position }, z.unknown(), lookFor);
}
