import { refuse } from '../server';

const STATES = ['pending', 'running', 'success', 'failed', 'canceled', 'skipped'];

export const statusJson = ({ id, sha, name, state, description, url, pipeline }) => ({
  id,
  sha,
  name,
  status: state,
  description,
  target_url: url,
  ref: pipeline.ref,
  pipeline_id: pipeline.id,
});

/** A new pipeline on a merge request's own ref, or on its branch at its head, becomes its head pipeline. */
export function addPipeline(forge, repo, { sha, ref, source }) {
  const pipeline = { id: forge.nextId(), project_id: repo.id, sha, ref, source };
  repo.pipelines.push(pipeline);
  for (const pull of repo.pulls.values()) {
    const isOnBranch = !pull.fromFork && ref === pull.sourceBranch && sha === pull.head;
    const isOnOwnRef = source === 'merge_request_event' && ref.startsWith(`refs/merge-requests/${pull.number}/`);
    if (isOnBranch || isOnOwnRef) pull.headPipeline = pipeline;
  }
  return pipeline;
}

const isIn = (pipeline, sha, ref, id) =>
  pipeline.sha === sha && (!ref || pipeline.ref === ref) && (!id || pipeline.id === Number(id));

/** Oldest first, and only the latest of each name in each pipeline. */
export function listStatuses(repo, sha, { name, ref, pipeline_id }) {
  if (!repo.git.parents(sha)) refuse(404, '404 Commit Not Found');
  return repo.statuses
    .filter((status) => !status.retried && isIn(status.pipeline, sha, ref, pipeline_id))
    .filter((status) => !name || status.name === name);
}

export function createStatus(forge, repo, sha, body) {
  const { state, name = 'default', description = null, target_url: url = null, ref, pipeline_id } = body;
  if (!STATES.includes(state)) refuse(400, 'state does not have a valid value');
  if (!repo.git.parents(sha)) refuse(404, '404 Commit Not Found');
  for (const [field, text] of Object.entries({ description, target_url: url, ref })) {
    if (text?.length > 255) refuse(400, { [field]: ['is too long (maximum is 255 characters)'] });
  }

  let pipeline = repo.pipelines.findLast((candidate) => isIn(candidate, sha, ref, pipeline_id));
  if (!pipeline) {
    if (pipeline_id) refuse(404, '404 Pipeline for pipeline_id, sha and ref Not Found');
    const branch = [...repo.pulls.values()].find(({ fromFork, head }) => !fromFork && head === sha)?.sourceBranch;
    const chosen = ref ?? branch ?? refuse(404, '404 References for commit Not Found');
    pipeline = addPipeline(forge, repo, { sha, ref: chosen, source: 'external' });
  }

  // An unfinished job moves on. A finished one is followed by a new job.
  const current = repo.statuses.findLast((status) => status.pipeline === pipeline && status.name === name);
  if (['pending', 'running'].includes(current?.state)) {
    if (state === 'pending' || state === current.state) refuse(400, `Cannot transition status from :${current.state}`);
    return Object.assign(current, { state, description, url });
  }
  if (current) current.retried = true;
  repo.statuses.push({ id: forge.nextId(), sha, name, state, description, url, pipeline });
  return repo.statuses.at(-1);
}
