import { ceilingOf, type Ceiling } from '../agent/budget/ceiling';
import { briefing } from '../agent/prompts/prefix';
import { profileSection } from '../agent/prompts/profile';
import { batchTask, REVIEW_SYSTEM_PROMPT } from '../agent/prompts/review';
import { reviewForm } from '../agent/runs/answers';
import { cacheEntryOf } from '../agent/runs/runner';
import { REVIEW_SHARE } from '../agent/runs/scheduler';
import { allTools } from '../agent/tools/toolbox';
import { batchTokens, estimateTokens, pathsOf, tokensOf } from '../model/batch';
import { sumTokens, totalCost, type Tokens } from '../model/cost';
import type { Failure, SkippedFile, Tier } from '../model/review';
import { RULES_SKILL } from '../model/skill';
import { dollars, plural } from '../model/text';
import { ASSUMED_RUN, estimateSpending, type PlannedRun, type RunEstimate } from './estimate';
import { survey, type ReviewInputs } from './inputs';
import { needsCrossBatchRun, planReview, type SkillPlan } from './plan';
import { prefixIdOf } from './run-batches';
import { chooseTier } from './tier';

export interface PlannedSkill {
  readonly name: string;
  readonly model: string | null;
  readonly files: number;
  readonly carried: number;
  readonly batches: readonly { readonly files: readonly string[]; readonly tokens: number }[];
  readonly crossBatch: boolean;
  /** Whether it runs only as far as the budget lasts. */
  readonly extra: boolean;
  readonly skipped: readonly SkippedFile[];
  readonly failures: readonly Failure[];
}

export interface DryRun {
  readonly base: string;
  readonly head: string;
  readonly files: number;
  readonly tier: Tier | null;
  readonly tierReason: string;
  /** Whether a triage call could still choose another tier. */
  readonly triage: boolean;
  readonly instructions: string | null;
  readonly notes: readonly string[];
  readonly skills: readonly PlannedSkill[];
  /** Of the runs that the ceiling covers. */
  readonly estimatedTokens: Tokens;
  /** `null` for a model without a known price. */
  readonly estimatedCostUsd: number | null;
  readonly ceilingUsd: number | null;
}

/** The plan and its likely cost. It calls no model. */
export async function dryRun(inputs: ReviewInputs): Promise<DryRun> {
  const { repository, layered, history } = inputs;
  const { policy } = layered;
  const surveyed = await survey(inputs);
  const { change, instructions, description, profile } = surveyed;
  const { tier, reason, triage } = chooseTier(change, inputs);
  const plan = planReview(surveyed, tier, inputs);
  const ceiling = ceilingOf(policy, history?.spentUsd);
  const fixed = estimateTokens(JSON.stringify([allTools(), reviewForm()]) + REVIEW_SYSTEM_PROMPT + description);

  const runs = plan.skills.flatMap((planned): PlannedRun[] => {
    const { skill, model, batches, isExtra } = planned;
    const opening = fixed + estimateTokens(briefing(change, instructions, batchTokens(model.contextWindow)));
    const task = estimateTokens(batchTask(skill, { maxSteps: ASSUMED_RUN.steps, language: policy.language }));
    return [...batches.map(({ pieces }) => pieces), ...(needsCrossBatchRun(planned) ? [[]] : [])].map(
      (pieces, order) => ({
        model,
        order,
        isExtra,
        prefix: cacheEntryOf(model, skill.effort, prefixIdOf(pieces)),
        prefixTokens:
          opening + estimateTokens((profile && profileSection(profile, pathsOf(pieces))) || '') + tokensOf(pieces),
        taskTokens: task,
      }),
    );
  });
  const spending = estimateSpending(runs, ceiling.usd * REVIEW_SHARE);

  const rules = plan.rules && { name: RULES_SKILL.name, files: plan.rules.files.length, skipped: plan.rules.skipped };
  return {
    base: repository.baseId,
    head: repository.headId,
    files: change.files.length,
    tier,
    tierReason: reason,
    triage: triage !== undefined,
    instructions: instructions?.source ?? null,
    notes: [...layered.notes, ...shortfallNotes(runs, spending, ceiling)],
    skills: [
      ...plan.skills.map(describe),
      ...(rules
        ? [{ ...rules, model: null, carried: 0, batches: [], crossBatch: false, extra: false, failures: [] }]
        : []),
    ],
    estimatedTokens: sumTokens(spending.map(({ tokens }) => tokens)),
    estimatedCostUsd: totalCost(spending),
    ceilingUsd: Number.isFinite(ceiling.usd) ? ceiling.usd : null,
  };
}

const describe = (plan: SkillPlan): PlannedSkill => ({
  name: plan.skill.name,
  model: plan.model.name,
  files: plan.files.length,
  carried: plan.carried.length,
  batches: plan.batches.map(({ pieces }) => ({ files: pathsOf(pieces), tokens: tokensOf(pieces) })),
  crossBatch: needsCrossBatchRun(plan),
  extra: plan.isExtra,
  skipped: plan.skipped,
  failures: plan.failures,
});

function shortfallNotes(runs: readonly PlannedRun[], spending: readonly RunEstimate[], ceiling: Ceiling): string[] {
  const finished = new Set(spending.filter(({ isFinished }) => isFinished).map(({ run }) => run));
  const left = runs.filter((run) => !finished.has(run));
  if (left.length === 0) return [];
  const whole = totalCost(estimateSpending(runs, Infinity));
  const sentences = [
    `${ceiling.name} covers about ${finished.size} of ${plural(runs.length, 'run')}.`,
    whole !== null && `All of them would cost about ${dollars(whole)}.`,
    left.some(({ isExtra }) => !isExtra) && `The review would probably stop early. ${ceiling.remedy}`,
  ];
  return [sentences.filter(Boolean).join(' ')];
}
