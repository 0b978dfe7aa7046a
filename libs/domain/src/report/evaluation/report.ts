import { sumCosts } from '../../model/cost';
import type { Place } from './case';
import { gradeReview, gradeSkill, scoreOf, type Trial } from './score';

export interface Terms {
  readonly version: string;
  /** The judge's model, if findings must also match by meaning. */
  readonly judgeModel: string | undefined;
  readonly minF1: number | undefined;
}

/** The output of `--format json`. Version 1 only gains fields. */
export type EvalReport = ReturnType<typeof reportOf>;
export type EvalScore = ReturnType<typeof scoreOf>;
export type CaseScore = ReturnType<typeof caseScore>;
export type ScoredPlace = ReturnType<typeof placeOf>;

export function reportOf(trials: readonly Trial[], { version, judgeModel, minF1 }: Terms, elapsedSeconds: number) {
  const total = scoreOf(trials.map(gradeReview));
  const complete = total.failed === 0;
  const judgeCost = sumCosts(trials.map(({ judgement }) => (judgement ? judgement.costUsd : 0)));
  return {
    schema_version: 1,
    pragent_version: version,
    complete,
    gate: minF1 === undefined ? null : { min_f1: minF1, passed: complete && (total.f1 ?? 0) >= minF1 },
    total,
    skills: skillScores(trials),
    judge: judgeModel === undefined ? null : { model: judgeModel, cost_usd: judgeCost },
    elapsed_seconds: elapsedSeconds,
    cases: trials.map(caseScore),
  };
}

function skillScores(trials: readonly Trial[]) {
  const runs = trials.flatMap(({ review }) => review?.skills ?? []);
  const names = [...new Set(runs.map(({ name }) => name))];
  return names
    .map((name) => ({
      name,
      models: [...new Set(runs.flatMap((run) => (run.name === name ? (run.model ?? []) : [])))],
      ...scoreOf(trials.flatMap((trial) => gradeSkill(trial, name) ?? [])),
    }))
    .sort((a, b) => Number(a.models.length === 0) - Number(b.models.length === 0));
}

const placeOf = ({ file, side, line, endLine }: Place) => ({ file, side, line, end_line: endLine });

export function caseScore(trial: Trial) {
  const { evalCase, review, judgement } = trial;
  const { labels, reported, matches, failure, costUsd, seconds } = gradeReview(trial);
  const matched = new Set(matches.values());
  return {
    name: evalCase.name,
    failure: failure ?? null,
    verdict: review?.verdict ?? null,
    tier: review?.tier ?? null,
    cost_usd: costUsd,
    duration_seconds: seconds,
    expected: labels.map((label) => ({
      ...placeOf(label.places[0]),
      issue: label.issue,
      matched_by: matches.get(label)?.[0].finding.id ?? null,
    })),
    findings: reported.map((each) => {
      const [{ finding }] = each;
      const { id, severity, title, explanation } = finding;
      const skills = each.map(({ skill }) => skill);
      return { id, ...placeOf(finding), skills, severity, title, explanation, matched: matched.has(each) };
    }),
    rulings: (judgement?.rulings ?? []).map(({ finding, label, same, reason }) => ({
      finding: finding.id,
      expected: labels.indexOf(label),
      same,
      reason,
    })),
  };
}
