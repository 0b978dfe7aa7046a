import { oneLine, shorten, type CommitStatus, type PullRequest } from '@pragent/domain';
import * as z from 'zod';
import { encodePath, encodeSegment, unlessAnswered } from '../http';
import type { GitHubApi, GitHubPullApi } from './api';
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

export async function readPullRequest(api: GitHubPullApi): Promise<PullRequest> {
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

export async function branchTip({ http, repoPath }: GitHubApi, branch: string): Promise<string> {
  const reply = z.object({ object: z.object({ sha: z.string() }) });
  return (await http.get(`${repoPath}/git/ref/heads/${encodePath(branch)}`, reply)).object.sha;
}

async function mergeBase({ http, repoPath }: GitHubApi, target: string, head: string): Promise<string> {
  const reply = z.object({ merge_base_commit: z.object({ sha: z.string() }) });
  const path = `${repoPath}/compare/${encodeSegment(target)}...${encodeSegment(head)}?per_page=1`;
  return (await http.get(path, reply)).merge_base_commit.sha;
}

const DESCRIPTION_LENGTH = 140;

const statusReply = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: z.string().nullable(),
  target_url: z.string().nullable(),
});

export async function ensureStatus({ http, repoPath }: GitHubApi, commit: string, status: CommitStatus): Promise<void> {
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
