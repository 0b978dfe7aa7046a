import * as z from 'zod';
import { connectionWith, instant, rememberAnswer, type ForgeHost, type HostSettings } from '../shared/host';
import * as hook from '../shared/webhook';
import { readDelivery } from '../shared/webhook';
import { gitlabApi, person } from './api';

const PROJECTS = '/projects?membership=true&archived=false&with_merge_requests_enabled=true&simple=true&per_page=100';

const listedProject = z.object({ id: z.number(), path_with_namespace: z.string() });

const listedRequest = z.object({
  id: z.number(),
  iid: z.number(),
  /** `null` while the source branch has no commit that GitLab knows of. */
  sha: z.string().nullable(),
  draft: z.boolean().default(false),
  created_at: instant,
  updated_at: instant,
});

export function gitlabHost(settings: HostSettings, token: string): ForgeHost {
  const api = (signal: AbortSignal, repo?: string) => gitlabApi(connectionWith(settings, token, signal, repo));
  return {
    readWebhook: (delivery) => readDelivery(GITLAB_WEBHOOKS, settings.webhookSecret, delivery),
    identity: rememberAnswer((signal) => api(signal).self()),
    tokenFor: () => Promise.resolve(token),
    listRepositories: async (signal) =>
      (await api(signal).http.list(PROJECTS, listedProject)).map((project) => project.path_with_namespace),
    async listOpenPullRequests(repo, signal) {
      const { http, projectPath } = api(signal, repo);
      const requests = await http.list(`${projectPath}/merge_requests?state=opened&per_page=100`, listedRequest);
      return requests.flatMap(({ iid, sha, draft, created_at, updated_at }) =>
        sha === null ? [] : [{ number: iid, headId: sha, draft, createdAt: created_at, updatedAt: updated_at }],
      );
    },
  };
}

const envelope = z.object({ user: person, project: z.object({ path_with_namespace: hook.repoName }) });
const change = <Value>(value: z.ZodType<Value>) =>
  z.object({ previous: value.nullish(), current: value.nullish() }).optional();

const mergeRequest = z.object({
  iid: hook.pullNumber,
  draft: z.boolean().default(false),
  last_commit: z.object({ id: hook.commitId }).nullish(),
});

const requestPayload = envelope.extend({
  // The delivery of the "Test" button has no action.
  object_attributes: mergeRequest.extend({ action: z.string().default('test'), oldrev: z.string().nullish() }),
  changes: z
    .object({
      draft: change(z.boolean()),
      target_branch: change(z.string()),
      merge_status: change(z.string()),
      title: change(z.string()),
      description: change(z.string()),
      labels: change(z.array(z.object({ title: z.string() }))),
    })
    .default({}),
});

const notePayload = envelope.extend({
  // Older versions name no action.
  object_attributes: z.object({ note: z.string(), action: z.string().default('create') }),
  merge_request: mergeRequest.optional(),
});

type RequestPayload = z.infer<typeof requestPayload>;

/** One update can hold several changes. */
function updateIntent({ object_attributes: { oldrev }, changes }: RequestPayload): hook.Intent {
  if (oldrev) return hook.review('push');
  if (changes.draft?.previous && !changes.draft.current) return hook.review('ready');
  // A new target may show only as a reset merge status: https://gitlab.com/gitlab-org/gitlab/-/issues/224610
  if (changes.target_branch || changes.merge_status?.current === 'unchecked') return hook.review('retarget');
  if (changes.labels) {
    const [before = [], after = []] = [changes.labels.previous, changes.labels.current].map((labels) =>
      labels?.map(({ title }) => title),
    );
    return hook.labelIntent([...before, ...after].filter((name) => before.includes(name) !== after.includes(name)));
  }
  return changes.title || changes.description
    ? hook.TEXT_EDITED
    : hook.ignored('the update changes nothing that a review reads');
}

const requestIntent = (payload: RequestPayload) =>
  hook.byAction(payload.object_attributes.action, {
    open: hook.review('open'),
    reopen: hook.review('reopen'),
    update: updateIntent(payload),
    close: hook.close(false),
    merge: hook.close(true),
  });

const subjectOf = ({ project, user }: z.infer<typeof envelope>, request: z.infer<typeof mergeRequest>) => ({
  repo: project.path_with_namespace,
  number: request.iid,
  sender: user,
  draft: request.draft,
  ...(request.last_commit && { headId: request.last_commit.id }),
});

const GITLAB_WEBHOOKS: hook.WebhookFormat = {
  signatureHeader: 'x-gitlab-token',
  signatureFor: (secret) => secret,
  eventName: 'x-gitlab-event',
  events: {
    'Merge Request Hook'(json) {
      const payload = requestPayload.parse(json);
      return hook.eventOf(requestIntent(payload), subjectOf(payload, payload.object_attributes));
    },
    // GitLab sends nothing when a comment is deleted.
    'Note Hook'(json) {
      const payload = notePayload.parse(json);
      if (!payload.merge_request) return hook.ON_AN_ISSUE;
      const { action, note } = payload.object_attributes;
      const intent = hook.commentIntent(action === 'create' ? 'created' : 'edited', note);
      return hook.eventOf(intent, subjectOf(payload, payload.merge_request));
    },
  },
};
