import type { OutcomeRecord } from '../../model/records';

export type Stance = 'accepted' | 'rejected';

type Signal = Pick<OutcomeRecord, 'outcome' | 'collected_at'>;

export const STANCES: Readonly<Record<OutcomeRecord['outcome'], Stance>> = {
  fixed: 'accepted',
  thumbs_up: 'accepted',
  resolved: 'accepted',
  thumbs_down: 'rejected',
  dismissed: 'rejected',
};

const isTelling = ({ outcome }: Signal) => Number(outcome !== 'resolved');
const isRejection = ({ outcome }: Signal) => Number(STANCES[outcome] === 'rejected');

const byWeight = (a: Signal, b: Signal): number =>
  isTelling(a) - isTelling(b) ||
  Date.parse(a.collected_at) - Date.parse(b.collected_at) ||
  isRejection(a) - isRejection(b);

/**
 * The latest outcome decides, and of those collected together a rejection does. People also resolve the threads that
 * they disagree with, so `resolved` decides only when there is nothing else.
 */
export const weightier = <T extends Signal>(a: T, b: T): T => (byWeight(a, b) < 0 ? b : a);

/** Collecting an outcome again does not make it more recent. */
export const isFirstCollected = (copy: Signal, known: Signal | undefined): boolean =>
  !known || Date.parse(copy.collected_at) < Date.parse(known.collected_at);

/** What one finding's outcomes amount to. Pass each `outcome_id` once, as it was first collected. */
export function stanceOf(outcomes: readonly Signal[]): Stance | undefined {
  return outcomes.length === 0 ? undefined : STANCES[outcomes.reduce(weightier).outcome];
}
