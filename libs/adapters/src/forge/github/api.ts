import type { ForgeConnection } from '../connection';
import { encodePath, forgeHttp, type ForgeHttp } from '../http';

export interface Api {
  readonly connection: ForgeConnection;
  readonly http: ForgeHttp;
  /** The repository, below the REST root. */
  readonly repoPath: string;
}

export interface PullApi extends Api {
  readonly number: number;
}

export const githubApi = (connection: ForgeConnection): Api => ({
  connection,
  http: forgeHttp(connection, { headers: { accept: 'application/vnd.github+json' } }),
  repoPath: `/repos/${encodePath(connection.repo)}`,
});
