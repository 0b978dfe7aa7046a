import * as z from 'zod';
import type { WebhookEvent } from '../shared/host';
import * as hook from '../shared/webhook';
import { restPerson } from './people';

const envelope = z.object({
  action: z.string(),
  repository: z.object({ full_name: hook.repoName }),
  sender: restPerson,
});
const comment = z.object({ body: z.string() });

const pull = z.object({
  number: hook.pullNumber,
  draft: z.boolean().default(false),
  merged: z.boolean().nullish(),
  head: z.object({ sha: hook.commitId }),
});

const pullPayload = envelope.extend({
  pull_request: pull,
  label: z.object({ name: z.string() }).optional(),
  changes: z.object({ base: z.unknown().optional() }).optional(),
});

const inlinePayload = envelope.extend({ pull_request: pull, comment, changes: hook.commentChanges });

const conversationPayload = envelope.extend({
  issue: z.object({ number: hook.pullNumber, draft: z.boolean().default(false), pull_request: z.object({}).nullish() }),
  comment,
  changes: hook.commentChanges,
});

function pullIntent({ action, pull_request, label, changes }: z.infer<typeof pullPayload>): hook.Intent | hook.Ignored {
  switch (action) {
    case 'opened':
      return hook.review('open');
    case 'synchronize':
      return hook.review('push');
    case 'reopened':
      return hook.review('reopen');
    case 'ready_for_review':
      return hook.review('ready');
    case 'edited':
      return changes?.base ? hook.review('retarget') : hook.TEXT_EDITED;
    case 'labeled':
    case 'unlabeled':
      return hook.labelIntent(label ? [label.name] : []);
    case 'closed':
      return hook.close(pull_request.merged === true);
    default:
      return hook.unusedAction(action);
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
      return hook.eventOf(pullIntent(payload), subjectOf(payload));
    }
    case 'pull_request_review_comment': {
      const payload = inlinePayload.parse(json);
      return hook.eventOf(
        hook.commentIntent(payload.action, payload.comment.body, payload.changes),
        subjectOf(payload),
      );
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
      const intent = issue.pull_request ? hook.commentIntent(action, body, changes) : hook.ON_AN_ISSUE;
      return hook.eventOf(intent, { repo: repository.full_name, number: issue.number, sender, draft: issue.draft });
    }
    case 'ping':
      return hook.ignored('a ping; the webhook works');
    default:
      return hook.unusedEvent(event);
  }
}

export const GITHUB_WEBHOOKS: hook.WebhookFormat = {
  signatureHeader: 'x-hub-signature-256',
  signatureFor: (secret, body) => `sha256=${hook.hmacOf(secret, body)}`,
  eventHeader: 'x-github-event',
  interpret,
};
