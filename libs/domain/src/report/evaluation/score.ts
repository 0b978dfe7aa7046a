import { sumCosts } from '../../model/cost';
import type { Finding } from '../../model/finding';
import { rowsOf, type Review, type SkillFinding, type SkillReview } from '../../model/review';
import { share } from '../stats/tally';
import type { EvalCase, Label } from './case';
import type { Judgement } from './judge';
import { isLocatedAt, pairUp } from './match';

/** What became of one case. */
export interface Trial {
  readonly evalCase: EvalCase;
  readonly review?: Review;
  readonly judgement?: Judgement;
  /** Why there is no review, or no whole judgement. It fails every skill. */
  readonly problem?: string;
}

/** One problem as it is shown, with all that the skills said of it. The first leads. */
export type Reported = readonly [SkillFinding, ...SkillFinding[]];

/** How one skill, or a whole review, did on one case. */
export interface Grade {
  readonly labels: readonly Label[];
  readonly reported: readonly Reported[];
  /** Empty after a failure. */
  readonly matches: ReadonlyMap<Label, Reported>;
  readonly failure: string | undefined;
  readonly costUsd: number | null;
  readonly seconds: number;
}

type Work = Omit<Grade, 'labels' | 'matches'>;

function grade({ evalCase: { labels }, judgement }: Trial, work: Work): Grade {
  const agrees = (finding: Finding, label: Label) =>
    judgement
      ? judgement.rulings.some((ruling) => ruling.same && ruling.finding === finding && ruling.label === label)
      : isLocatedAt(finding, label);
  const fits = (reported: Reported, label: Label) => reported.some(({ finding }) => agrees(finding, label));
  return { ...work, labels, matches: pairUp(work.failure === undefined ? work.reported : [], labels, fits) };
}

const noWork = ({ problem }: Trial): Work => ({ reported: [], failure: problem, costUsd: 0, seconds: 0 });

const failureOf = ({ name, failures: [first] }: SkillReview) => first && `${name}: ${first.message}`;

export function gradeReview(trial: Trial): Grade {
  const { review, problem } = trial;
  if (!review) return grade(trial, noWork(trial));
  return grade(trial, {
    reported: rowsOf(review).map(({ duplicates, ...lead }) => [lead, ...duplicates]),
    // The verdict would not do: a blocker hides a failure in it.
    failure: review.skills.map(failureOf).find(Boolean) ?? problem,
    costUsd: review.costUsd,
    seconds: (Date.parse(review.finishedAt) - Date.parse(review.startedAt)) / 1000,
  });
}

/** `undefined` when the tier did not run the skill. Without a review nobody knows, so then it has failed. */
export function gradeSkill(trial: Trial, name: string): Grade | undefined {
  if (!trial.review) return grade(trial, noWork(trial));
  const skill = trial.review.skills.find((each) => each.name === name);
  if (!skill) return undefined;
  return grade(trial, {
    reported: skill.findings.map((finding) => [{ skill: name, finding }]),
    failure: failureOf(skill) ?? trial.problem,
    costUsd: skill.costUsd,
    seconds: skill.durationSeconds,
  });
}

const sum = (amounts: readonly number[]) => Math.round(amounts.reduce((a, b) => a + b, 0) * 1e6) / 1e6;

/** Pools the findings of all cases. A ratio of nothing is `null`. */
export function scoreOf(grades: readonly Grade[]) {
  const failed = grades.filter(({ failure }) => failure !== undefined).length;
  const expected = sum(grades.map(({ labels }) => labels.length));
  const reported = sum(grades.map((each) => each.reported.length));
  const matched = sum(grades.map(({ matches }) => matches.size));
  // A failure counts as a wrong finding. Else it would score on a clean change as well as the right answer does.
  const claims = reported + failed;
  return {
    cases: grades.length,
    failed,
    expected,
    reported,
    matched,
    precision: share(matched, claims),
    recall: share(matched, expected),
    f1: share(2 * matched, claims + expected),
    cost_usd: sumCosts(grades.map(({ costUsd }) => costUsd)),
    duration_seconds: sum(grades.map(({ seconds }) => seconds)),
  };
}
