import { setTimeout as sleep } from 'node:timers/promises';
import {
  ForgeError,
  oneLine,
  parseJson,
  shorten,
  type Comment,
  type ForgeCommit,
  type AnyStatus,
  type Person,
  type PullRequest,
} from '@pragent/domain';
import * as z from 'zod';
import { encodePath, encodeSegment, unlessAnswered } from '../http';
import { PAGE, personReply, type GiteaApi, type GiteaPullApi } from './api';

/** About fifteen seconds in all. */
const SETTLING_PAUSES_MS = [100, 200, 300, 400, 500, 500, 1000, 1000, 2000, 4000, 5000];

const branch = z.object({ ref: z.string(), sha: z.string(), repo_id: z.number() });

const pullReply = z.object({
  title: z.string(),
  body: z.string(),
  user: personReply,
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  draft: z.boolean().default(false),
  labels: z.array(z.object({ name: z.string() })).nullable(),
  html_url: z.string(),
  merge_base: z.string(),
  head: branch,
  base: branch.extend({ repo: z.object({ default_branch: z.string() }) }),
});

const refsReply = z.array(z.object({ ref: z.string(), object: z.object({ sha: z.string() }) }));

export const headRefOf = (number: number): string => `refs/pull/${number}/head`;

/** `bases` keeps the merge bases that it has worked out, which never change. */
export async function readPullRequest(api: GiteaPullApi, bases: Map<string, string | undefined>): Promise<PullRequest> {
  const { pull, headId, isSettled } = await readSettled(api);
  const isOpen = pull.state === 'open';
  // An AGit pull request, which any reader may push, has no branch: its head is the pull request's own ref.
  const fromFork = pull.head.repo_id !== pull.base.repo_id || (isOpen && pull.head.ref === headRefOf(api.number));
  if (fromFork && !isSettled) {
    const message = `Gitea has not yet taken in the newest push to ${pull.html_url}. Try again shortly.`;
    throw new ForgeError('unavailable', message);
  }
  // It is empty once the target branch is deleted.
  const targetId = pull.base.sha || pull.merge_base;
  const range = `${targetId}...${headId}`;
  if (isOpen && !bases.has(range)) bases.set(range, await mergeBase(api, targetId, headId));
  return {
    title: pull.title,
    description: pull.body,
    author: pull.user,
    state: pull.merged ? 'merged' : pull.state,
    draft: pull.draft,
    fromFork,
    labels: (pull.labels ?? []).map(({ name }) => name),
    url: pull.html_url,
    headId,
    targetBranch: pull.base.ref,
    targetId,
    baseId: (isOpen ? bases.get(range) : undefined) ?? pull.merge_base,
    defaultBranch: pull.base.repo.default_branch,
  };
}

/**
 * `head.sha` is the source branch's tip, at once. The pull request's own ref, which git fetches and comments anchor
 * to, follows from a queue, and stays behind for good when the pull request is closed.
 */
async function readSettled(api: GiteaPullApi) {
  const { signal } = api.connection;
  let reading = await readOnce(api);
  for (const milliseconds of SETTLING_PAUSES_MS) {
    if (reading.isSettled) break;
    // The next request reports a cancellation.
    await sleep(milliseconds, undefined, { signal }).catch(() => undefined);
    reading = await readOnce(api);
  }
  return reading;
}

export async function readOnce({ http, repoPath, pullPath, number }: GiteaPullApi) {
  const pull = await http.get(pullPath, pullReply);
  const headRef = headRefOf(number);
  const refs = await unlessAnswered([404], http.get(`${repoPath}/git/${headRef}`, refsReply));
  const refId = refs?.find(({ ref }) => ref === headRef)?.object.sha;
  const headId = pull.state === 'open' && pull.head.sha ? pull.head.sha : (refId ?? pull.head.sha);
  return { pull, headId, isSettled: pull.state === 'closed' || refId === headId };
}

const commitReply = z
  .object({
    sha: z.string(),
    commit: z.object({ message: z.string() }),
    parents: z.array(z.object({ sha: z.string() })).nullable(),
  })
  .transform(({ sha, commit, parents }) => ({
    id: sha,
    message: commit.message,
    parents: (parents ?? []).map((parent) => parent.sha),
  }));

/** The commits that `tip` has and `other` lacks. */
const commitsPath = ({ repoPath }: GiteaApi, tip: string, other: string): string =>
  `${repoPath}/commits?sha=${encodeSegment(tip)}&not=${encodeSegment(other)}&stat=false&files=false&verification=false`;

export const listCommits = (api: GiteaApi, baseId: string, headId: string): Promise<ForgeCommit[]> =>
  api.http.get(`${commitsPath(api, headId, baseId)}&${PAGE}`, z.array(commitReply));

/**
 * A pull request's `merge_base` is refreshed from a queue, and nothing says when. Just after a rebase it would pass off
 * the target's commits as part of the change, so we work it out, as Gitea's own diff page does.
 * Resolves to `undefined` when the two have no history in common.
 */
async function mergeBase(api: GiteaApi, targetId: string, headId: string): Promise<string | undefined> {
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

async function isAncestor(api: GiteaApi, older: string, newer: string): Promise<boolean> {
  const missing = await api.http.get(`${commitsPath(api, older, newer)}&limit=1`, z.array(z.unknown()));
  return missing.length === 0;
}

/** The body of a label's event; it is empty for a removal. */
const ADDED = '1';

const eventReply = z.object({
  id: z.number(),
  type: z.string(),
  body: z.string(),
  user: personReply.nullable(),
  label: z.object({ name: z.string() }).nullable(),
});

/** Asked for no page, Gitea gives the whole timeline. Its total counts only the entries in the reply. */
const readTimeline = async ({ http, repoPath, number }: GiteaPullApi) =>
  (await http.list(`${repoPath}/issues/${number}/timeline`, eventReply)).sort((a, b) => a.id - b.id);

export async function whoLabelled(api: GiteaPullApi, name: string): Promise<Person | undefined> {
  const events = await readTimeline(api);
  const last = events.findLast(({ type, body, label }) => type === 'label' && body === ADDED && label?.name === name);
  return last?.user ?? undefined;
}

const pushBody = z.object({ commit_ids: z.array(z.string()) });

const brings = (push: { readonly body: string } | undefined, commit: string): boolean =>
  pushBody.safeParse(parseJson(push?.body ?? '')).data?.commit_ids.includes(commit) ?? false;

/** Events and comments draw their ids from one sequence. A push gets its event a little later, from a queue. */
export async function isAboutHead(api: GiteaPullApi, comment: Comment, headId: string): Promise<boolean | undefined> {
  const moves = (await readTimeline(api)).filter(({ type }) => type === 'pull_push' || type === 'change_target_branch');
  if (moves.some(({ id }) => id > Number(comment.id))) return false;
  return brings(
    moves.findLast(({ type }) => type === 'pull_push'),
    headId,
  )
    ? true
    : undefined;
}

/** The commits that it was opened with count as a push by its author. */
export async function listPushers(api: GiteaPullApi, headId: string): Promise<Person[] | undefined> {
  const pushes = (await readTimeline(api)).filter(({ type }) => type === 'pull_push');
  const people = pushes.flatMap(({ user }) => user ?? []);
  return brings(pushes.at(-1), headId) && people.length === pushes.length ? people : undefined;
}

const fileReply = z.object({ type: z.literal('file'), content: z.base64() });

export async function readFile({ http, repoPath }: GiteaApi, commit: string, path: string) {
  const address = `${repoPath}/contents/${encodePath(path)}?ref=${encodeSegment(commit)}`;
  const reply = await unlessAnswered([404], http.get(address, z.unknown()));
  if (reply === undefined) return undefined;
  const file = fileReply.safeParse(reply).data;
  if (!file) throw new ForgeError('rejected', `${path} is not an ordinary file, or is too large.`);
  return Buffer.from(file.content, 'base64');
}

/** Gitea stores more, but shows a single line. */
const DESCRIPTION_LENGTH = 255;

const statusReply = z.object({
  id: z.number(),
  context: z.string(),
  /** Written as `state`. */
  status: z.enum(['pending', 'success', 'failure', 'error']).catch('pending'),
  description: z.string(),
  target_url: z.string(),
});

const statusesPath = ({ repoPath }: GiteaApi, commit: string) => `${repoPath}/statuses/${encodeSegment(commit)}`;

export async function readStatus(api: GiteaApi, commit: string, name: string): Promise<AnyStatus | undefined> {
  // The default order is by the second, which lets entries slip between pages.
  const all = await api.http.list(`${statusesPath(api, commit)}?sort=highestindex&${PAGE}`, statusReply);
  const current = all.sort((a, b) => a.id - b.id).findLast(({ context }) => context === name);
  return current && { name, state: current.status, description: current.description, url: current.target_url };
}

export async function ensureStatus(api: GiteaApi, commit: string, status: AnyStatus): Promise<void> {
  const { name, state, url } = status;
  const description = shorten(oneLine(status.description), DESCRIPTION_LENGTH);
  const lookFor = async () => {
    const current = await readStatus(api, commit, name);
    return current?.state === state && current.description === description && current.url === url ? current : undefined;
  };
  if (await lookFor()) return;
  const wanted = { context: name, state, description, target_url: url };
  await api.http.create(statusesPath(api, commit), wanted, z.unknown(), lookFor);
}
