import type { Candidate } from '../model/candidate';
import { showPath } from '../model/text';
import type { ReviewContext } from './context';
import { ground, type Evidence } from './findings/ground';
import { filterCandidates, reconcile, type Reconciled } from './findings/merge';
import { aggregate, type Aggregated } from './findings/rank';
import { usesModel } from './plan';
import type { SkillOutcome } from './run-skills';

export interface Grounded extends SkillOutcome {
  readonly candidates: readonly Candidate[];
}

/** Puts each reported finding where its quote is. */
export const groundFindings = (outcomes: readonly SkillOutcome[], evidence: Evidence): Promise<Grounded[]> =>
  Promise.all(
    outcomes.map(async (outcome) => {
      const { plan, reported, notes } = outcome;
      const candidates = await Promise.all(reported.map((finding) => ground(plan.skill.name, finding, evidence)));
      const unplaced = candidates.flatMap(({ finding, unreadable }) =>
        unreadable === undefined
          ? []
          : `Findings on ${showPath(finding.file)} have no line, since it could not be read: ${unreadable}`,
      );
      return { ...outcome, candidates, notes: [...new Set(unplaced), ...notes] };
    }),
  );

export type Merged = SkillOutcome & Reconciled;

/** Suppresses repeats and doubtful suggestions, and joins each finding with an earlier one at its place. */
export const mergeFindings = (outcomes: readonly Grounded[]): Merged[] =>
  outcomes.map((outcome) => {
    const { plan, earlier, hits } = outcome;
    const least = (usesModel(plan) ? plan.skill.minConfidence : undefined) ?? plan.policy.min_confidence;
    const { candidates, successors } = reconcile(filterCandidates(outcome.candidates, least), earlier);
    return { ...outcome, candidates: [...candidates, ...hits], successors };
  });

export type Ranked = SkillOutcome & Aggregated;

/** Orders the findings of all skills together, gives each its identity, and applies dismissals and the cap. */
export function rankFindings(outcomes: readonly Grounded[], { change, layered, history }: ReviewContext): Ranked[] {
  const caps = new Map(outcomes.map(({ plan }) => [plan.skill.name, plan.policy.max_comments]));
  const findingsOf = aggregate(
    outcomes.flatMap(({ candidates }) => candidates),
    {
      change,
      dismissals: history?.dismissals ?? [],
      capFor: (skill) => Math.max(caps.get(skill) ?? 0, layered.policy.max_comments),
    },
  );
  return outcomes.map((outcome) => ({ ...outcome, ...findingsOf(outcome.plan.skill.name) }));
}
