import * as z from 'zod';
import type { WebhookEvent } from '../hosting';
import {
  close,
  commentChanges,
  commentIntent,
  commitId,
  eventOf,
  hmacOf,
  ignored,
  labelIntent,
  ON_AN_ISSUE,
  pullNumber,
  repoName,
  review,
  TEXT_EDITED,
  unusedAction,
  unusedEvent,
  type Ignored,
  type Intent,
  type WebhookDialect,
} from '../webhook-parts';
import { restPerson } from './people';

const envelope = z.object({ action: z.string(), repository: z.object({ full_name: repoName }), sender: restPerson });
const comment = z.object({ body: z.string() });

const pull = z.object({
  number: pullNumber,
  draft: z.boolean().default(false),
  merged: z.boolean().nullish(),
  head: z.object({ sha: commitId }),
});

const pullPayload = envelope.extend({
  pull_request: pull,
  label: z.object({ name: z.string() }).optional(),
  changes: z.object({ base: z.unknown().optional() }).optional(),
});

const inlinePayload = envelope.extend({ pull_request: pull, comment, changes: commentChanges });

const conversationPayload = envelope.extend({
  issue: z.object({ number: pullNumber, draft: z.boolean().default(false), pull_request: z.object({}).nullish() }),
  comment,
  changes: commentChanges,
});

function pullIntent({ action, pull_request, label, changes }: z.infer<typeof pullPayload>): Intent | Ignored {
  switch (action) {
    case 'opened':
      return review('open');
    case 'synchronize':
      return review('push');
    case 'reopened':
      return review('reopen');
    case 'ready_for_review':
      return review('ready');
    case 'edited':
      return changes?.base ? review('retarget') : TEXT_EDITED;
    case 'labeled':
    case 'unlabeled':
      return labelIntent(label ? [label.name] : []);
    case 'closed':
      return close(pull_request.merged === true);
    default:
      return unusedAction(action);
  }
}

const subjectOf = ({
  repository,
  sender,
  pull_request: { number, draft, head },
}: Omit<z.infer<typeof pullPayload>, 'changes'>) => ({
  repo: repository.full_name,
  number,
  sender,
  draft,
  headId: head.sha,
});

function interpret(event: string, json: unknown): WebhookEvent {
  switch (event) {
    case 'pull_request': {
      const payload = pullPayload.parse(json);
      return eventOf(pullIntent(payload), subjectOf(payload));
    }
    case 'pull_request_review_comment': {
      const payload = inlinePayload.parse(json);
      return eventOf(commentIntent(payload.action, payload.comment.body, payload.changes), subjectOf(payload));
    }
    case 'issue_comment': {
      const {
        action,
        repository,
        sender,
        issue,
        comment: { body },
        changes,
      } = conversationPayload.parse(json);
      const intent = issue.pull_request ? commentIntent(action, body, changes) : ON_AN_ISSUE;
      return eventOf(intent, { repo: repository.full_name, number: issue.number, sender, draft: issue.draft });
    }
    case 'ping':
      return ignored('a ping; the webhook works');
    default:
      return unusedEvent(event);
  }
}

export const GITHUB_WEBHOOKS: WebhookDialect = {
  proofHeader: 'x-hub-signature-256',
  proofFor: (secret, body) => `sha256=${hmacOf(secret, body)}`,
  eventHeader: 'x-github-event',
  interpret,
};
