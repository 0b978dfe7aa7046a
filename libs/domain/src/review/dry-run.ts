import { NO_TOKENS, sumTokens, totalCost } from '../budget/cost';
import { pathsOf, tokensOf } from '../planning/pieces';
import { needsCrossBatchRun, type SkillPlan } from '../planning/plan-review';
import { batchTokens, estimateTokens } from '../planning/tokens';
import type { Tokens } from '../ports/harness';
import { batchTask } from '../prompts/assignment';
import { briefing } from '../prompts/prefix';
import { REVIEW_SYSTEM_PROMPT } from '../prompts/system';
import { reviewForm } from '../runs/answers';
import { RULES_SKILL } from '../skills/skill';
import { allTools } from '../tools/toolbox';
import { prepare, type ReviewInputs } from './prepare';
import type { Failure, SkippedFile } from './review';
import { prefixIdOf } from './run-batches';

/** What the estimate takes a run to do. These are assumptions, not measurements. */
export const ASSUMED_RUN = { steps: 4, readPerStep: 3000, outputPerStep: 500 } as const;

export interface PlannedSkill {
  readonly name: string;
  readonly model: string | null;
  readonly files: number;
  readonly batches: readonly { readonly files: readonly string[]; readonly tokens: number }[];
  readonly crossBatch: boolean;
  readonly skipped: readonly SkippedFile[];
  readonly failures: readonly Failure[];
}

export interface DryRun {
  readonly base: string;
  readonly head: string;
  readonly files: number;
  readonly instructions: string | null;
  readonly skills: readonly PlannedSkill[];
  readonly estimatedTokens: Tokens;
  /** `null` for a model without a known price. */
  readonly estimatedCostUsd: number | null;
  readonly ceilingUsd: number | null;
}

/** The plan and its likely cost. It calls no model. */
export async function dryRun(inputs: ReviewInputs): Promise<DryRun> {
  const { change, instructions, plan } = await prepare(inputs);
  const { repository, policy } = inputs;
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
    instructions: instructions?.source ?? null,
    skills: [
      ...plan.skills.map(describe),
      ...(rules ? [{ ...rules, model: null, batches: [], crossBatch: false, failures: [] }] : []),
    ],
    estimatedTokens: sumTokens(spending.map(({ tokens }) => tokens)),
    estimatedCostUsd: totalCost(spending),
    ceilingUsd: policy.max_cost_usd === 'none' ? null : policy.max_cost_usd,
  };
}

const describe = (plan: SkillPlan): PlannedSkill => ({
  name: plan.skill.name,
  model: plan.model.name,
  files: plan.files.length,
  batches: plan.batches.map(({ pieces }) => ({ files: pathsOf(pieces), tokens: tokensOf(pieces) })),
  crossBatch: needsCrossBatchRun(plan),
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
