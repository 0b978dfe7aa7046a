import type { OutcomeRecord } from '../../model/records';
import type { CountedOutcome } from './read-record';

type Feedback = 'accepted' | 'rejected';

type DatedOutcome = Pick<OutcomeRecord, 'outcome' | 'collected_at'>;

const FEEDBACK_OF: Readonly<Record<OutcomeRecord['outcome'], Feedback>> = {
  fixed: 'accepted',
  thumbs_up: 'accepted',
  resolved: 'accepted',
  thumbs_down: 'rejected',
  dismissed: 'rejected',
};

const isTelling = ({ outcome }: DatedOutcome) => Number(outcome !== 'resolved');
const isRejection = ({ outcome }: DatedOutcome) => Number(FEEDBACK_OF[outcome] === 'rejected');

const byWeight = (a: DatedOutcome, b: DatedOutcome): number =>
  isTelling(a) - isTelling(b) ||
  Date.parse(a.collected_at) - Date.parse(b.collected_at) ||
  isRejection(a) - isRejection(b);

/**
 * The latest outcome decides, and of those collected together a rejection does. People also resolve the threads that
 * they disagree with, so `resolved` decides only when there is nothing else.
 */
export const decidingOutcome = <T extends DatedOutcome>(a: T, b: T): T => (byWeight(a, b) < 0 ? b : a);

/** Collecting an outcome again does not make it more recent. */
export const isFirstCollected = (copy: DatedOutcome, known: DatedOutcome | undefined): boolean =>
  !known || Date.parse(copy.collected_at) < Date.parse(known.collected_at);

/** What one finding's outcomes amount to. Pass each `outcome_id` once, as it was first collected. */
export function feedbackOf(outcomes: readonly DatedOutcome[]): Feedback | undefined {
  return outcomes.length === 0 ? undefined : FEEDBACK_OF[outcomes.reduce(decidingOutcome).outcome];
}

/** A finding, as the one outcome that decided it. */
type JudgedFinding = Pick<CountedOutcome, 'outcome' | 'severity' | 'confidence' | 'model'>;

export const GATE_ADVICE = {
  /** The highest false-positive rate that a skill's suggestions should have. */
  targetRate: 0.2,
  /** With fewer judged suggestions, nothing is advised. */
  leastJudged: 30,
  /** A gate must leave this many, or its rate would rest on a handful. */
  leastKept: 10,
} as const;

const steps = (parts: number) => Array.from({ length: parts }, (_, index) => index / parts);

export const share = (part: number, whole: number): number | null => (whole === 0 ? null : part / whole);

export type FeedbackFigures = ReturnType<typeof feedbackFigures>;
export type SkillFeedback = ReturnType<typeof skillFeedback>;
export type GateAdvice = SkillFeedback['advice'];

export function feedbackFigures(findings: readonly JudgedFinding[]) {
  const rejected = findings.filter(({ outcome }) => FEEDBACK_OF[outcome] === 'rejected').length;
  return { accepted: findings.length - rejected, rejected, false_positive_rate: share(rejected, findings.length) };
}

export function skillFeedback(name: string, findings: readonly JudgedFinding[]) {
  const ofModels = findings.filter(({ model }) => model !== null);
  // `min_confidence` never holds back a blocker.
  const suggestions = ofModels.filter(({ severity }) => severity === 'suggestion');
  return {
    name,
    ...feedbackFigures(findings),
    suggestions_by_confidence: bandsOf(suggestions),
    advice: ofModels.length === 0 ? ({ kind: 'not_gated' } as const) : adviseGate(suggestions),
  };
}

/** Each band holds the confidences from its `from` up to the next one's. */
function bandsOf(suggestions: readonly JudgedFinding[]) {
  const starts = steps(10);
  return starts.flatMap((from, index) => {
    const to = starts[index + 1] ?? Infinity;
    const inside = suggestions.filter(({ confidence }) => confidence >= from && confidence < to);
    return inside.length > 0 ? [{ from, ...feedbackFigures(inside) }] : [];
  });
}

const meetsTarget = ({ false_positive_rate: rate }: FeedbackFigures) => rate !== null && rate <= GATE_ADVICE.targetRate;

/** The lowest gate that meets the target. Nobody judges what a gate suppressed, so lowering one is never advised. */
function adviseGate(suggestions: readonly JudgedFinding[]) {
  const { leastJudged, leastKept } = GATE_ADVICE;
  const judged = suggestions.length;
  if (judged < leastJudged) return { kind: 'too_little_data', judged, needed: leastJudged } as const;
  if (meetsTarget(feedbackFigures(suggestions))) return { kind: 'keep' } as const;

  for (const gate of steps(20)) {
    const kept = feedbackFigures(suggestions.filter(({ confidence }) => confidence >= gate));
    if (kept.accepted + kept.rejected < leastKept) break;
    if (!meetsTarget(kept)) continue;
    const hidden = feedbackFigures(suggestions.filter(({ confidence }) => confidence < gate));
    return { kind: 'raise', min_confidence: gate, kept, hidden } as const;
  }
  return { kind: 'no_gate_helps' } as const;
}
