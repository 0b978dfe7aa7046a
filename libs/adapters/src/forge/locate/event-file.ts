import { readFile } from 'node:fs/promises';
import { firstSet, ReviewError, showPath, type Environment } from '@pragent/domain';
import * as z from 'zod';

const number = z.int().positive();

/** Every pull request is also an issue, and a comment's event shows it as one. */
const pullRequestEvent = z.union([
  z.object({ pull_request: z.object({ number }) }).transform((event) => event.pull_request.number),
  z.object({ issue: z.object({ number, pull_request: z.object({}) }) }).transform((event) => event.issue.number),
]);

/** The pull request that started a job of GitHub, Gitea or Forgejo Actions, if one did. */
export async function readEventNumber(env: Environment): Promise<number | undefined> {
  const file = firstSet(env, 'GITHUB_EVENT_PATH', 'FORGEJO_EVENT_PATH');
  if (!file) return undefined;
  try {
    return pullRequestEvent.safeParse(JSON.parse(await readFile(file.value, 'utf8'))).data;
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code ?? 'it is not JSON';
    const message = `cannot read ${showPath(file.value)}, which ${file.name} names (${reason}); make it readable here, or pass --pr URL`;
    throw new ReviewError('usage', message, { cause });
  }
}
