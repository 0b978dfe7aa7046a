import type { PullRequest } from '@pragent/domain';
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
  head: z.object({
    sha: z.string(),
    ref: z.string(),
    repo: z.object({ id: z.number(), full_name: z.string() }).nullable(),
  }),
  base: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.number(), default_branch: z.string() }) }),
  stack: z.object({ base: z.object({ ref: z.string() }) }).nullish(),
});
export type GitHubPull = z.infer<typeof pullReply>;

export const readPull = ({ http, repoPath, number }: GitHubPullApi): Promise<GitHubPull> =>
  http.get(`${repoPath}/pulls/${number}`, pullReply);

/** In a stack, `base` is the branch of the pull request below, and GitHub applies the rules of the stack's own base. */
export const targetOf = ({ base, stack }: GitHubPull): string => (stack?.base ?? base).ref;

/** `bases` keeps the merge bases that it has asked for, which never change. */
export async function readPullRequest(api: GitHubPullApi, bases: Map<string, string>): Promise<PullRequest> {
  const pull = await readPull(api);
  const { head, base } = pull;
  const isOpen = pull.state === 'open';
  // `base.sha` is where the target stood at the last push. Only a closed pull request can outlive its target.
  const tipOf = (branch: string) => unlessAnswered(isOpen ? [] : [404], branchTip(api, branch));
  const targetBranch = targetOf(pull);
  const baseTip = (await tipOf(base.ref)) ?? base.sha;
  // After a merge the target holds the head, and their merge base would leave an empty change.
  const range = [isOpen ? baseTip : base.sha, head.sha].map(encodeSegment).join('...');
  const baseId = bases.get(range) ?? (await mergeBase(api, range));
  bases.set(range, baseId);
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
    targetBranch,
    targetId: targetBranch === base.ref ? baseTip : ((await tipOf(targetBranch)) ?? base.sha),
    ...(targetBranch !== base.ref && { stackedOn: base.ref }),
    baseId,
    defaultBranch: base.repo.default_branch,
  };
}

const commit = z.object({ sha: z.string() });
const ref = z.object({ object: commit });
const comparison = z.object({ merge_base_commit: commit });

export async function branchTip({ http, repoPath }: GitHubApi, branch: string): Promise<string> {
  return (await http.get(`${repoPath}/git/ref/heads/${encodePath(branch)}`, ref)).object.sha;
}

async function mergeBase({ http, repoPath }: GitHubApi, range: string): Promise<string> {
  // Only the first page holds the changed files, with their patches.
  const path = `${repoPath}/compare/${range}?per_page=1&page=2`;
  return (await http.get(path, comparison)).merge_base_commit.sha;
}
