import { setTimeout as sleep } from 'node:timers/promises';
import { ForgeError, type Person } from '@pragent/domain';
import * as z from 'zod';
import { encodePath, encodeSegment, forgeHttp, remember } from '../http';
import type { ForgeConnection } from '../shared/connection';

export type GitLabApi = ReturnType<typeof gitlabApi>;

export interface MergeRequestApi extends GitLabApi {
  readonly number: number;
  readonly mergeRequestPath: string;
}

export const person = z
  .object({ id: z.number(), username: z.string() })
  .transform(({ id, username }): Person => ({ id: String(id), login: username }));

export function gitlabApi(connection: ForgeConnection) {
  const http = forgeHttp(connection, 'GITLAB_TOKEN');
  return {
    connection,
    http,
    /** The project, below the REST root. */
    projectPath: `/projects/${encodeSegment(connection.repo)}`,
    projectUrl: `${connection.webUrl}/${encodePath(connection.repo)}`,
    self: remember(() => http.get('/user', person)),
  };
}

export const graphqlUrl = ({ connection }: GitLabApi): string => `${connection.apiUrl.replace(/\/v4$/, '')}/graphql`;

/** GitLab answers a job token with a bare 401, which would send people looking for an expired token. */
export function refuseJobToken({ connection }: GitLabApi): void {
  if (!connection.token?.trim().startsWith('glcbt-')) return;
  const fix = 'Use a project, group or personal access token with the scope "api".';
  throw new ForgeError('unauthorized', `GITLAB_TOKEN is a CI_JOB_TOKEN, which cannot post to a merge request. ${fix}`);
}

const WAITS = 4;

/** Asks again while the answer is `undefined`, for what GitLab prepares in the background. It may stay so. */
export async function whenReady<Answer>(
  { connection: { retryDelayMs, signal } }: GitLabApi,
  ask: () => Promise<Answer | undefined>,
): Promise<Answer | undefined> {
  for (let waits = 0; ; waits++) {
    const answer = await ask();
    if (answer !== undefined || waits === WAITS) return answer;
    await sleep(retryDelayMs * 2 ** waits, undefined, { signal }).catch((cause: unknown) => {
      throw new ForgeError('unavailable', 'The wait for GitLab was cancelled.', { cause });
    });
  }
}
