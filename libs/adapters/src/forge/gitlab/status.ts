import { ForgeError, oneLine, shorten, type CommitStatus } from '@pragent/domain';
import * as z from 'zod';
import { encodeSegment, unlessAnswered } from '../http';
import { whenReady, type MergeRequestApi } from './api';
import { headRef, isFromFork, readMergeRequest } from './merge-request';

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
