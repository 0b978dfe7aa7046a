import { collectFeedbackOnServer } from '@pragent/application';
import type { PullName } from '../redis/keys';
import type { Workplace } from './attempt';

/**
 * Makes one attempt at collecting a pull request's feedback. Resolves to 0 to be put back in the queue, and rejects for
 * BullMQ to count the attempt. It needs no lease, since collecting twice gives the same outcomes.
 */
export async function attemptCollection(pull: PullName, place: Workplace): Promise<number | undefined> {
  const { sites, reviewer, evicted } = place;
  const site = sites.get(pull.forge);
  if (!site?.allows(pull.repo)) return undefined;

  const log = place.log.child(pull);
  const warn = (warning: string) => log.warn({ warning }, 'Feedback warning');
  const collected = await collectFeedbackOnServer(
    { ...site.pullRequest(pull.repo, pull.number), signal: evicted, warn },
    reviewer,
  );
  if (collected.kind === 'collected') log.info({ outcomes: collected.outcomes }, 'Feedback collected');
  else if (evicted.aborted) return 0;
  else if (collected.kind === 'retry') throw new Error(collected.reason);
  else log.warn({ reason: collected.reason }, 'Feedback not collected');
  return undefined;
}
