import * as z from 'zod';
import { connectionWith, keepAnswer, listedPull, summaryOf } from '../host-parts';
import type { ForgeHost, HostConnection } from '../hosting';
import { readDelivery } from '../webhook-parts';
import { githubApi } from './api';
import { appAccount, tokenAccount, type ApiWith } from './accounts';
import { graphql } from './graphql';
import { GITHUB_WEBHOOKS } from './webhook';

/** `GET /user` is closed to apps. */
const VIEWER = {
  purpose: 'learn whose token it is',
  needs: 'to be a personal or app token',
  document: 'query { viewer { databaseId login } }',
  data: z.object({ viewer: z.object({ databaseId: z.number(), login: z.string() }) }),
};

export function githubHost(connection: HostConnection): ForgeHost {
  const { credentials, webhookSecret } = connection;
  const api: ApiWith = (token, signal, repo) => githubApi(connectionWith(connection, token, signal, repo));
  const account = 'token' in credentials ? tokenAccount(api, credentials.token) : appAccount(api, credentials);
  return {
    readWebhook: (delivery) => readDelivery(GITHUB_WEBHOOKS, webhookSecret, delivery),
    identity: keepAnswer(async (signal) => {
      const { viewer } = await graphql(api(await account.anyToken(signal), signal), VIEWER);
      return { id: String(viewer.databaseId), login: viewer.login };
    }),
    tokenFor: account.tokenFor,
    listRepositories: async (signal) =>
      (await account.repositories(signal)).filter(({ archived }) => !archived).map(({ full_name }) => full_name),
    async listOpenPullRequests(repo, signal) {
      const { http, repoPath } = api(await account.tokenFor(repo, signal), signal, repo);
      return (await http.list(`${repoPath}/pulls?state=open&per_page=100`, listedPull)).map(summaryOf);
    },
  };
}
