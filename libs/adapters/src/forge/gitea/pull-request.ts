import { setTimeout as sleep } from 'node:timers/promises';
import { ForgeError, type PullRequest } from '@pragent/domain';
import * as z from 'zod';
import { unlessAnswered } from '../http';
import { personReply, type PullApi } from './api';
import { mergeBase } from './merge-base';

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

export async function readPullRequest(api: PullApi): Promise<PullRequest> {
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
    baseId: (isOpen ? await mergeBase(api, targetId, headId) : undefined) ?? pull.merge_base,
    defaultBranch: pull.base.repo.default_branch,
  };
}

/**
 * `head.sha` is the source branch's tip, at once. The pull request's own ref, which git fetches and comments anchor
 * to, follows from a queue, and stays behind for good when the pull request is closed.
 */
async function readSettled(api: PullApi) {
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

export async function readOnce({ http, repoPath, pullPath, number }: PullApi) {
  const pull = await http.get(pullPath, pullReply);
  const headRef = headRefOf(number);
  const refs = await unlessAnswered([404], http.get(`${repoPath}/git/${headRef}`, refsReply));
  const refId = refs?.find(({ ref }) => ref === headRef)?.object.sha;
  const headId = pull.state === 'open' && pull.head.sha ? pull.head.sha : (refId ?? pull.head.sha);
  return { pull, headId, isSettled: pull.state === 'closed' || refId === headId };
}
