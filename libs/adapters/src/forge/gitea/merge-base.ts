import * as z from 'zod';
import { encodeSegment } from '../http';
import { PAGE, type Api } from './api';

const commitReply = z
  .object({ sha: z.string(), parents: z.array(z.object({ sha: z.string() })).nullable() })
  .transform(({ sha, parents }) => ({ id: sha, parents: (parents ?? []).map((parent) => parent.sha) }));

/** The commits that `tip` has and `other` lacks. */
const commitsPath = ({ repoPath }: Api, tip: string, other: string): string =>
  `${repoPath}/commits?sha=${encodeSegment(tip)}&not=${encodeSegment(other)}&stat=false&files=false&verification=false`;

/**
 * A pull request's `merge_base` is refreshed from a queue, and nothing says when. Just after a rebase it would pass off
 * the target's commits as part of the change, so we work it out, as Gitea's own diff page does.
 * Resolves to `undefined` when the two have no history in common.
 */
export async function mergeBase(api: Api, targetId: string, headId: string): Promise<string | undefined> {
  const commits = await api.http.list(`${commitsPath(api, headId, targetId)}&${PAGE}`, commitReply);
  if (commits.length === 0) return headId;

  const own = new Set(commits.map(({ id }) => id));
  const shared = new Set(commits.flatMap(({ parents }) => parents).filter((id) => !own.has(id)));
  // There are several when the target has been merged into the branch.
  let newest: string | undefined;
  for (const id of shared) {
    if (newest === undefined || (await isAncestor(api, newest, id))) newest = id;
  }
  return newest;
}

async function isAncestor(api: Api, older: string, newer: string): Promise<boolean> {
  const missing = await api.http.get(`${commitsPath(api, older, newer)}&limit=1`, z.array(z.unknown()));
  return missing.length === 0;
}
