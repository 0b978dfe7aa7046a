import { ForgeError, oneLine, shorten, type CommitStatus, type Person, type PullRequest } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment, unlessAnswered } from '../http';
import { person, refuseJobToken, whenReady, type MergeRequestApi } from './api';

const mergeRequestReply = z.object({
  title: z.string(),
  description: z.string().nullable(),
  author: person,
  state: z.enum(['opened', 'locked', 'closed', 'merged']),
  draft: z.boolean(),
  labels: z.array(z.string()),
  web_url: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  source_branch: z.string(),
  target_branch: z.string(),
  sha: z.string().nullable(),
  diff_refs: z
    .object({ base_sha: z.string().nullish(), start_sha: z.string().nullish(), head_sha: z.string().nullish() })
    .nullish(),
  head_pipeline: z.object({ id: z.number(), project_id: z.number(), sha: z.string(), ref: z.string() }).nullish(),
});
type MergeRequest = z.infer<typeof mergeRequestReply>;

/** A merge request is `locked` while it is being merged. */
const STATES = { opened: 'open', locked: 'open', closed: 'closed', merged: 'merged' } as const;

const readMergeRequest = ({ http, mergeRequestPath }: MergeRequestApi): Promise<MergeRequest> =>
  http.get(mergeRequestPath, mergeRequestReply);

const isFromFork = (request: MergeRequest): boolean => request.source_project_id !== request.target_project_id;

export const headRef = (number: number): string => `refs/merge-requests/${number}/head`;

export async function readPullRequest(api: MergeRequestApi): Promise<PullRequest> {
  refuseJobToken(api);
  const ready = await whenReady(api, () => readWithCommits(api));
  if (!ready) {
    const fix = 'Try again later, and check that its branches exist and share a commit.';
    throw new ForgeError('unavailable', `GitLab has no diff for ${api.connection.repo}!${api.number} yet. ${fix}`);
  }
  const { request, ...commits } = ready;
  const project = await api.http.get(api.projectPath, z.object({ default_branch: z.string() }));
  return {
    title: request.title,
    description: request.description ?? '',
    author: request.author,
    state: STATES[request.state],
    draft: request.draft,
    fromFork: isFromFork(request),
    labels: request.labels,
    url: request.web_url,
    targetBranch: request.target_branch,
    defaultBranch: project.default_branch,
    ...commits,
  };
}

async function readWithCommits(api: MergeRequestApi) {
  const request = await readMergeRequest(api);
  const { sha: headId, diff_refs: refs } = request;
  if (headId === null) return undefined;

  // `start_sha` is where the target stood at the last push. Only a closed merge request can outlive its target.
  const tip = branchTip(api, request.target_branch);
  const targetId = (await unlessAnswered(STATES[request.state] === 'open' ? [] : [404], tip)) ?? refs?.start_sha;
  if (!targetId) return undefined;

  // Right after a push, `diff_refs` is empty or still describes the push before.
  const baseId = refs?.head_sha === headId ? refs.base_sha : await mergeBase(api, targetId, headId);
  return baseId ? { request, headId, targetId, baseId } : undefined;
}

async function branchTip({ http, projectPath }: MergeRequestApi, branch: string): Promise<string> {
  const reply = z.object({ commit: z.object({ id: z.string() }) });
  return (await http.get(`${projectPath}/repository/branches/${encodeSegment(branch)}`, reply)).commit.id;
}

/** `undefined` until a fork's commit has reached the target project. */
async function mergeBase({ http, projectPath }: MergeRequestApi, ...commits: string[]): Promise<string | undefined> {
  const query = new URLSearchParams(commits.map((commit): [string, string] => ['refs[]', commit])).toString();
  const request = http.get(`${projectPath}/repository/merge_base?${query}`, z.object({ id: z.string() }));
  return (await unlessAnswered([400, 404], request))?.id;
}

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

const FIELD_LENGTH = 255;

const statusReply = z.object({
  id: z.number(),
  status: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

export async function ensureStatus(api: MergeRequestApi, commit: string, status: CommitStatus): Promise<void> {
  const { http, projectPath } = api;
  const { sha, place } = await choosePipeline(api, commit);
  const wanted = {
    name: status.name,
    state: status.state === 'success' ? 'success' : 'failed',
    description: shorten(oneLine(status.description), FIELD_LENGTH),
    target_url: status.url.length <= FIELD_LENGTH ? status.url : undefined,
    ...place,
  };

  const lookFor = async () => {
    const query = new URLSearchParams({ name: status.name, ...place, per_page: '100' }).toString();
    const listed = await http.list(`${projectPath}/repository/commits/${sha}/statuses?${query}`, statusReply);
    const [current] = listed.sort((a, b) => b.id - a.id);
    const isSame =
      current?.status === wanted.state &&
      (current.description ?? '') === wanted.description &&
      (current.target_url ?? '') === (wanted.target_url ?? '');
    return isSame || undefined;
  };
  // 409 means that another status of this commit is being written.
  const create = () =>
    unlessAnswered([409], http.create(`${projectPath}/statuses/${sha}`, wanted, z.unknown(), lookFor));
  if ((await whenReady(api, async () => (await lookFor()) ?? create())) === undefined) {
    throw new ForgeError('unavailable', `GitLab kept the statuses of commit ${commit} locked (409). Try again later.`);
  }
}

/**
 * A status is a job in a pipeline. Given none to join, GitLab makes one that can replace the merge request's own,
 * and a passed review would then stand in for failed tests.
 */
async function choosePipeline(
  api: MergeRequestApi,
  commit: string,
): Promise<{ sha: string; place: Readonly<Record<string, string>> }> {
  const request = await readMergeRequest(api);
  const pipeline = request.head_pipeline;
  if (pipeline?.project_id === request.target_project_id && (await runsOn(api, pipeline, commit))) {
    return { sha: encodeSegment(pipeline.sha), place: { pipeline_id: String(pipeline.id) } };
  }
  // A fork's branch name would mean another branch in this project.
  const ref = isFromFork(request) ? headRef(api.number) : request.source_branch;
  return { sha: encodeSegment(commit), place: { ref } };
}

/** A merged-results pipeline runs on a merge of the commit into the target. */
async function runsOn(api: MergeRequestApi, pipeline: { sha: string; ref: string }, commit: string): Promise<boolean> {
  if (pipeline.sha === commit) return true;
  if (!/^refs\/merge-requests\/\d+\/(?:merge|train)$/.test(pipeline.ref)) return false;
  const path = `${api.projectPath}/repository/commits/${encodeSegment(pipeline.sha)}`;
  const merge = await unlessAnswered([404], api.http.get(path, z.object({ parent_ids: z.array(z.string()) })));
  return merge?.parent_ids.includes(commit) ?? false;
}
