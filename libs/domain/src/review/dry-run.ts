import { ceilingOf } from '../budget/ceiling';
import { NO_TOKENS, sumTokens, totalCost } from '../budget/cost';
import { pathsOf, tokensOf } from '../planning/pieces';
import { needsCrossBatchRun, planReview, type SkillPlan } from '../planning/plan-review';
import { batchTokens, estimateTokens } from '../planning/tokens';
import type { Tokens } from '../ports/harness';
import { batchTask } from '../prompts/assignment';
import { briefing } from '../prompts/prefix';
import { REVIEW_SYSTEM_PROMPT } from '../prompts/system';
import { reviewForm } from '../runs/answers';
import { RULES_SKILL } from '../skills/skill';
import { allTools } from '../tools/toolbox';
import { chooseTier } from '../tiers/choose-tier';
import { survey, type ReviewInputs } from './inputs';
import type { Failure, SkippedFile, Tier } from './review';
import { prefixIdOf } from './run-batches';

/** What the estimate takes a run to do. These are assumptions, not measurements. */
export const ASSUMED_RUN = { steps: 4, readPerStep: 3000, outputPerStep: 500 } as const;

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
  const { change, instructions } = surveyed;
  const { tier, reason, triage } = chooseTier(change, inputs);
  const plan = planReview(surveyed, tier, inputs);
  const ceilingUsd = ceilingOf(policy, history?.spentUsd).usd;
  const fixed = estimateTokens(JSON.stringify([allTools(), reviewForm()]) + REVIEW_SYSTEM_PROMPT);
  const cached = new Set<string>();

  const spending = plan.skills.flatMap((planned) => {
    const { skill, model, batches } = planned;
    const opening = fixed + estimateTokens(briefing(change, instructions, batchTokens(model.contextWindow)));
    const task = estimateTokens(batchTask(skill, { maxSteps: ASSUMED_RUN.steps, language: policy.language }));
    return [...batches.map(({ pieces }) => pieces), ...(needsCrossBatchRun(planned) ? [[]] : [])].map((pieces) => {
      const prefixId = model.name + prefixIdOf(pieces);
      const tokens = tokensOfRun(opening + tokensOf(pieces), task, cached.has(prefixId), model.billsCacheWrites);
      cached.add(prefixId);
      return { tokens, price: model.price };
    });
  });

  const rules = plan.rules && { name: RULES_SKILL.name, files: plan.rules.files.length, skipped: plan.rules.skipped };
  return {
    base: repository.baseId,
    head: repository.headId,
    files: change.files.length,
    tier,
    tierReason: reason,
    triage: triage !== undefined,
    instructions: instructions?.source ?? null,
    notes: layered.notes,
    skills: [
      ...plan.skills.map(describe),
      ...(rules
        ? [{ ...rules, model: null, carried: 0, batches: [], crossBatch: false, extra: false, failures: [] }]
        : []),
    ],
    estimatedTokens: sumTokens(spending.map(({ tokens }) => tokens)),
    estimatedCostUsd: totalCost(spending),
    ceilingUsd: Number.isFinite(ceilingUsd) ? ceilingUsd : null,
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

/** Each step sends all that came before it, from the cache, and what the last step added. */
function tokensOfRun(prefix: number, task: number, isPrefixCached: boolean, billsCacheWrites: boolean): Tokens {
  const { steps, readPerStep, outputPerStep } = ASSUMED_RUN;
  const added = readPerStep + outputPerStep;
  const fresh = (isPrefixCached ? 0 : prefix) + task + (steps - 1) * added;
  const sent = steps * (prefix + task) + (added * steps * (steps - 1)) / 2;
  const freshKind = billsCacheWrites ? 'cacheWrite' : 'input';
  return { ...NO_TOKENS, [freshKind]: fresh, cacheRead: sent - fresh, output: steps * outputPerStep };
}
