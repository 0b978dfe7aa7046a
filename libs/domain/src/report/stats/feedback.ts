import type { CountedOutcome } from './read-record';
import type { ConfidenceBand, FeedbackFigures, GateAdvice, SkillFeedback } from './report';
import { STANCES } from './stance';
import { share } from './tally';

/** A finding, as the one outcome that decided it. */
export type Judged = Pick<CountedOutcome, 'outcome' | 'severity' | 'confidence' | 'model'>;

export const GATE_ADVICE = {
  /** The highest false-positive rate that a skill's suggestions should have. */
  targetRate: 0.2,
  /** With fewer judged suggestions, nothing is advised. */
  leastJudged: 30,
  /** A gate must leave this many, or its rate would rest on a handful. */
  leastKept: 10,
} as const;

const steps = (parts: number) => Array.from({ length: parts }, (_, index) => index / parts);

export function feedbackFigures(findings: readonly Judged[]): FeedbackFigures {
  const rejected = findings.filter(({ outcome }) => STANCES[outcome] === 'rejected').length;
  return { accepted: findings.length - rejected, rejected, false_positive_rate: share(rejected, findings.length) };
}

export function skillFeedback(name: string, findings: readonly Judged[]): SkillFeedback {
  const ofModels = findings.filter(({ model }) => model !== null);
  // `min_confidence` never holds back a blocker.
  const suggestions = ofModels.filter(({ severity }) => severity === 'suggestion');
  return {
    name,
    ...feedbackFigures(findings),
    suggestions_by_confidence: bandsOf(suggestions),
    advice: ofModels.length === 0 ? { kind: 'not_gated' } : adviseGate(suggestions),
  };
}

function bandsOf(suggestions: readonly Judged[]): ConfidenceBand[] {
  const starts = steps(10);
  return starts.flatMap((from, index) => {
    const to = starts[index + 1] ?? Infinity;
    const inside = suggestions.filter(({ confidence }) => confidence >= from && confidence < to);
    return inside.length > 0 ? [{ from, ...feedbackFigures(inside) }] : [];
  });
}

const meetsTarget = ({ false_positive_rate: rate }: FeedbackFigures) => rate !== null && rate <= GATE_ADVICE.targetRate;

/** The lowest gate that meets the target. Nobody judges what a gate suppressed, so lowering one is never advised. */
function adviseGate(suggestions: readonly Judged[]): GateAdvice {
  const { leastJudged, leastKept } = GATE_ADVICE;
  const judged = suggestions.length;
  if (judged < leastJudged) return { kind: 'too_little_data', judged, needed: leastJudged };
  if (meetsTarget(feedbackFigures(suggestions))) return { kind: 'keep' };

  for (const gate of steps(20)) {
    const kept = feedbackFigures(suggestions.filter(({ confidence }) => confidence >= gate));
    if (kept.accepted + kept.rejected < leastKept) break;
    if (!meetsTarget(kept)) continue;
    const hidden = feedbackFigures(suggestions.filter(({ confidence }) => confidence < gate));
    return { kind: 'raise', min_confidence: gate, kept, hidden };
  }
  return { kind: 'no_gate_helps' };
}
