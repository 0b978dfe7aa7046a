import type { PullRequest } from '@pragent/domain';
import * as z from 'zod';
import { encodePath, encodeSegment, unlessAnswered } from '../http';
import type { Api, PullApi } from './api';
import { restPerson } from './people';

const pullReply = z.object({
  title: z.string(),
  body: z.string().nullable(),
  user: restPerson,
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
  draft: z.boolean().default(false),
  labels: z.array(z.object({ name: z.string() })),
  html_url: z.string(),
  // A deleted fork leaves no repository.
  head: z.object({ sha: z.string(), repo: z.object({ id: z.number() }).nullable() }),
  base: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.number(), default_branch: z.string() }) }),
});

export async function readPullRequest(api: PullApi): Promise<PullRequest> {
  const pull = await api.http.get(`${api.repoPath}/pulls/${api.number}`, pullReply);
  const { head, base } = pull;
  const isOpen = pull.state === 'open';
  // `base.sha` is where the target stood at the last push. Only a closed pull request can outlive its target.
  const targetId = (await unlessAnswered(isOpen ? [] : [404], branchTip(api, base.ref))) ?? base.sha;
  return {
    title: pull.title,
    description: pull.body ?? '',
    author: pull.user,
    state: pull.merged ? 'merged' : pull.state,
    draft: pull.draft,
    fromFork: head.repo?.id !== base.repo.id,
    labels: pull.labels.map(({ name }) => name),
    url: pull.html_url,
    headId: head.sha,
    targetBranch: base.ref,
    targetId,
    // After a merge the target holds the head, and their merge base would leave an empty change.
    baseId: await mergeBase(api, isOpen ? targetId : base.sha, head.sha),
    defaultBranch: base.repo.default_branch,
  };
}

export async function branchTip({ http, repoPath }: Api, branch: string): Promise<string> {
  const reply = z.object({ object: z.object({ sha: z.string() }) });
  return (await http.get(`${repoPath}/git/ref/heads/${encodePath(branch)}`, reply)).object.sha;
}

async function mergeBase({ http, repoPath }: Api, target: string, head: string): Promise<string> {
  const reply = z.object({ merge_base_commit: z.object({ sha: z.string() }) });
  const path = `${repoPath}/compare/${encodeSegment(target)}...${encodeSegment(head)}?per_page=1`;
  return (await http.get(path, reply)).merge_base_commit.sha;
}
