import * as z from 'zod';
import type { WebhookEvent } from '../shared/host';
import * as hook from '../shared/webhook';
import { personReply } from './api';

const envelope = z.object({
  action: z.string(),
  repository: z.object({ full_name: hook.repoName }),
  sender: personReply,
});
const earlier = z.object({ from: z.string() }).nullish();

const pullPayload = envelope.extend({
  pull_request: z.object({
    number: hook.pullNumber,
    title: z.string(),
    draft: z.boolean().default(false),
    merged: z.boolean(),
    // It is empty once the source branch is deleted.
    head: z.object({ sha: hook.commitId.or(z.literal('')) }),
  }),
  changes: z.object({ title: earlier, ref: earlier }).nullish(),
});

const commentPayload = envelope.extend({
  issue: z.object({ number: hook.pullNumber, pull_request: z.object({ draft: z.boolean().default(false) }).nullish() }),
  comment: z.object({ body: z.string() }),
  changes: hook.commentChanges,
});

type PullPayload = z.infer<typeof pullPayload>;

/** A prefix of the title makes a draft. A server may have prefixes of its own, so the loss of any one counts. */
function becameReady({ pull_request: { title, draft }, changes }: PullPayload): boolean {
  const before = changes?.title?.from;
  return !draft && before !== undefined && (/^(?:WIP:|\[WIP\])/i.test(before) || before.endsWith(title));
}

function pullIntent(payload: PullPayload): hook.Intent | hook.Ignored {
  const { action, pull_request, changes } = payload;
  switch (action) {
    case 'opened':
      return hook.review('open');
    case 'synchronized':
      return hook.review('push');
    case 'reopened':
      return hook.review('reopen');
    case 'edited':
      if (changes?.ref) return hook.review('retarget');
      return becameReady(payload) ? hook.review('ready') : hook.TEXT_EDITED;
    // The payload does not say which label came or went, and the loss of `pragent:skip` must not go unnoticed.
    case 'label_updated':
    case 'label_cleared':
      return hook.review('label');
    case 'closed':
      return hook.close(pull_request.merged);
    default:
      return hook.unusedAction(action);
  }
}

function interpret(event: string, json: unknown): WebhookEvent {
  switch (event) {
    case 'pull_request': {
      const payload = pullPayload.parse(json);
      const {
        repository,
        sender,
        pull_request: { number, draft, head },
      } = payload;
      const subject = { repo: repository.full_name, number, sender, draft };
      return hook.eventOf(pullIntent(payload), { ...subject, ...(head.sha && { headId: head.sha }) });
    }
    // Replies in an inline thread come this way too.
    case 'issue_comment': {
      const { action, repository, sender, issue, comment, changes } = commentPayload.parse(json);
      if (!issue.pull_request) return hook.ON_AN_ISSUE;
      const subject = { repo: repository.full_name, number: issue.number, sender, draft: issue.pull_request.draft };
      return hook.eventOf(hook.commentIntent(action, comment.body, changes), subject);
    }
    case 'pull_request_comment':
      return hook.ignored(
        "Gitea does not send the text of a review's comments; post a command as a comment or a reply",
      );
    default:
      return hook.unusedEvent(event);
  }
}

/** Forgejo sends these headers beside its own. */
export const GITEA_WEBHOOKS: hook.WebhookFormat = {
  signatureHeader: 'x-gitea-signature',
  signatureFor: hook.hmacOf,
  eventHeader: 'x-gitea-event',
  interpret,
};
