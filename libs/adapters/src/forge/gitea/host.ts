import * as z from 'zod';
import { listedPull, summaryOf } from '../github/listed-pull';
import { connectionWith, rememberAnswer, type ForgeHost, type HostSettings } from '../shared/host';
import { readDelivery } from '../shared/webhook';
import { giteaApi, PAGE, personReply } from './api';
import { GITEA_WEBHOOKS } from './webhook';

const listedRepository = z.object({
  id: z.number(),
  full_name: z.string(),
  archived: z.boolean(),
  empty: z.boolean(),
  has_pull_requests: z.boolean(),
});

export function giteaHost(settings: HostSettings, token: string): ForgeHost {
  const api = (signal: AbortSignal, repo?: string) => giteaApi(connectionWith(settings, token, signal, repo));
  return {
    readWebhook: (delivery) => readDelivery(GITEA_WEBHOOKS, settings.webhookSecret, delivery),
    identity: rememberAnswer((signal) => api(signal).http.get('/user', personReply)),
    tokenFor: () => Promise.resolve(token),
    async listRepositories(signal) {
      const all = await api(signal).http.list(`/user/repos?${PAGE}`, listedRepository);
      return all
        .filter((repo) => repo.has_pull_requests && !repo.archived && !repo.empty)
        .map((repo) => repo.full_name);
    },
    async listOpenPullRequests(repo, signal) {
      const { http, repoPath } = api(signal, repo);
      return (await http.list(`${repoPath}/pulls?state=open&${PAGE}`, listedPull)).map(summaryOf);
    },
  };
}
