import type { ForgeRepository } from '@pragent/domain';
import * as z from 'zod';
import { forgeHttp, gitRemote, pullRequestKey } from '../http';
import type { ForgeConnection } from '../shared/connection';
import { connectionWith, type ForgeHost, type HostSettings } from '../shared/host';
import * as hook from '../shared/webhook';
import { anvil } from '.';

const httpOf = (connection: ForgeConnection) => forgeHttp(connection, anvil.token.variable);
const none = () => Promise.resolve([]);

/** Anvil's API speaks pragent's own types, and it has no labels or inline comments. */
export function anvilRepository(connection: ForgeConnection): ForgeRepository {
  const http = httpOf(connection);
  return {
    checkAccess: async () => ({ identity: (await http.get('/me', z.any())).login, checks: [] }),
    pullRequest(number) {
      const path = `/${connection.repo}/${number}`;
      const listComments = () => http.get(`${path}/comments`, z.any());
      return {
        key: pullRequestKey(connection, number),
        remote: gitRemote(connection, 'pragent', `refs/pull-requests/${number}`),
        traits: anvil.traits,
        readPullRequest: () => http.get(path, z.any()),
        linkTo: (commit, file) => `${connection.webUrl}/browse/${commit}/${file}`,
        listComments,
        listThreads: none,
        canWrite: () => Promise.resolve(false),
        whoLabelled: () => Promise.resolve(undefined),
        createComment: (body) =>
          http.create(`${path}/comments`, { body }, z.any(), async () =>
            (await listComments()).find((comment) => comment.body === body),
          ),
        editComment: ({ id }, body) => http.send('PUT', `${path}/comments`, { id, body }, z.any()),
        createThreads: (_, drafts) => Promise.resolve(drafts.map((draft) => ({ draft, reason: 'Anvil has none' }))),
        editThread: () => Promise.resolve(),
        setResolved: () => Promise.resolve(),
        ensureStatus: (commit, status) => http.send('PUT', `${path}/status`, { commit, ...status }, z.any()),
      };
    },
  };
}

const sender = z.object({ id: z.string(), login: z.string() });
const payload = z.object({ happened: z.string(), repo: hook.repoName, number: hook.pullNumber, sender });

const WEBHOOKS: hook.WebhookFormat = {
  signatureHeader: 'x-anvil-signature',
  signatureFor: hook.hmacOf,
  eventName: (json) => payload.parse(json).happened,
  events: { pushed: (json) => hook.eventOf(hook.review('push'), { ...payload.parse(json), draft: false }) },
};

export const anvilHost = (settings: HostSettings, token: string): ForgeHost => ({
  readWebhook: (delivery) => hook.readDelivery(WEBHOOKS, settings.webhookSecret, delivery),
  identity: (signal) => httpOf(connectionWith(settings, token, signal)).get('/me', sender),
  tokenFor: () => Promise.resolve(token),
  listRepositories: none,
  listOpenPullRequests: none,
});
