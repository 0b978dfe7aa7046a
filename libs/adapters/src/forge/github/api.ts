import { ForgeError, oneLine, shorten, visible, type ForgeErrorKind } from '@pragent/domain';
import * as z from 'zod';
import { encodePath, forgeHttp } from '../http';
import type { ForgeConnection } from '../shared/connection';

export type GitHubApi = ReturnType<typeof githubApi>;

export interface GitHubPullApi extends GitHubApi {
  readonly number: number;
}

export const githubApi = (connection: ForgeConnection) => ({
  connection,
  http: forgeHttp(connection, 'GITHUB_TOKEN', { headers: { accept: 'application/vnd.github+json' } }),
  /** The repository, below the REST root. */
  repoPath: `/repos/${encodePath(connection.repo)}`,
});

const envelope = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

export interface GraphqlOperation<Data> {
  /** Completes "asked to …" in an error. */
  readonly purpose: string;
  /** Completes "GITHUB_TOKEN needs …". */
  readonly needs: string;
  readonly document: string;
  readonly data: z.ZodType<Data>;
}

/** Enterprise Server has REST at `/api/v3` and GraphQL beside it; the hosted service has both at one root. */
export const graphqlUrl = (apiUrl: string): string => `${apiUrl.replace(/\/v3$/, '')}/graphql`;

/** Only for operations that are harmless to repeat. */
export async function graphql<Data>(
  api: GitHubApi,
  operation: GraphqlOperation<Data>,
  variables: object = {},
): Promise<Data> {
  const url = graphqlUrl(api.connection.apiUrl);
  const fault = (kind: ForgeErrorKind, answer: string, fix: string) => {
    const said = shorten(oneLine(answer), 300).replace(/\.$/, '');
    return new ForgeError(kind, visible(`POST ${url} to ${operation.purpose} was answered with: ${said}. ${fix}`));
  };

  // GraphQL reports its failures with status 200.
  const { data, errors } = await api.http.send('POST', url, { query: operation.document, variables }, envelope);
  const error = errors?.[0];
  switch (error?.type) {
    case 'NOT_FOUND':
      throw fault('not_found', error.message, 'Check the repository, the number, and that GITHUB_TOKEN may see them.');
    case 'FORBIDDEN':
    case 'INSUFFICIENT_SCOPES':
      throw fault('forbidden', error.message, `GITHUB_TOKEN needs ${operation.needs}.`);
  }
  if (error) throw fault('unavailable', error.message, 'Try again later.');

  const parsed = operation.data.safeParse(data);
  if (parsed.success) return parsed.data;
  throw fault('unavailable', z.prettifyError(parsed.error), "Check the API's address and the type of forge.");
}

/** `GET /user` is closed to apps. */
export const VIEWER = {
  purpose: 'learn whose token it is',
  needs: 'to be a personal, app or Actions token',
  document: 'query { viewer { databaseId login } }',
  data: z.object({ viewer: z.object({ databaseId: z.number(), login: z.string() }) }),
};
