import { setTimeout as sleep } from 'node:timers/promises';
import type { PullRequestHead } from '@pragent/application';
import type { Lease } from './lease';

export type Interruption = 'superseded' | 'closed' | 'cancelled' | 'lost' | 'draining';

const LONGEST_BEAT_MS = 1000;

export interface ReviewWatch {
  readonly signal: AbortSignal;
  readonly interruption: () => Interruption | undefined;
  /** Tells the watch what is being reviewed. */
  readonly begin: (head: PullRequestHead) => void;
  /** Renews the lease now, and aborts `signal` if the review may not go on. */
  readonly confirm: () => Promise<void>;
  readonly interrupt: (why: Interruption) => void;
  readonly end: () => void;
}

/**
 * Keeps a lease alive, and stops its review when that is no longer wanted. Webhooks come late and out of order, so an
 * event only makes it ask the forge.
 */
export function watchReview(
  lease: Lease,
  leaseMs: number,
  look: (signal: AbortSignal) => Promise<PullRequestHead>,
): ReviewWatch {
  const [review, watching] = [new AbortController(), new AbortController()];
  let interruption: Interruption | undefined;
  let reviewing: PullRequestHead | undefined;
  let seenEvents: string | undefined = lease.eventCount;

  function interrupt(why: Interruption) {
    interruption ??= why;
    review.abort(why);
  }

  async function confirm() {
    const { status, eventCount } = await lease.renew(reviewing?.headId);
    if (status !== 'held') interrupt(status === 'lost' ? 'lost' : 'cancelled');
    if (interruption || !reviewing || eventCount === seenEvents) return;
    const { revision } = reviewing;
    seenEvents = eventCount;
    // Not awaited, since a slow forge must not cost the lease. If it fails, publishing still checks the head.
    look(watching.signal).then(
      (now) => {
        if (!now.isOpen) interrupt('closed');
        else if (now.revision !== revision) interrupt('superseded');
      },
      () => undefined,
    );
  }

  async function beat() {
    for (;;) {
      await sleep(Math.min(LONGEST_BEAT_MS, leaseMs / 4), undefined, { signal: watching.signal });
      await confirm().catch(() => undefined);
    }
  }
  beat().catch(() => undefined);

  return {
    signal: review.signal,
    interruption: () => interruption,
    begin: (head) => (reviewing = head),
    confirm,
    interrupt,
    end: () => watching.abort(),
  };
}
