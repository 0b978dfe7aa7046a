import {
  atMost,
  evaluate,
  HOW_TO_SET_A_MODEL,
  judgeCase,
  ReviewError,
  type EvalCase,
  type EvalProgress,
  type EvalReport,
  type Evaluator,
  type LayeredPolicy,
  type Policy,
} from '@pragent/domain';
import { diskFiles, type SkillChoice } from '@pragent/skills';
import { systemClock as clock } from '../system-clock';
import { chooseSkills, namesSkills } from '../wiring/choose-skills';
import { createContainer, MODELS } from '../wiring/container';
import { policyOf, readOrgPolicy } from '../wiring/operator';
import type { Runtime } from '../wiring/runtime';
import { refuseOpencode } from '../wiring/use-opencode';
import { loadCases } from './load-cases';
import { findClone, openChange } from './open-change';
import { reviewCase, type Reviewer } from './review-case';

const CASES_AT_ONCE = 3;

export interface EvalRequest {
  readonly paths: readonly string[];
  /** Parts of the names of the cases to run. Empty for all. */
  readonly only: readonly string[];
  readonly named: SkillChoice;
  readonly clones?: string;
  readonly judgeModel?: string;
  readonly minF1?: number;
  readonly onStart: (cases: number, ceiling: Policy['max_cost_usd']) => void;
  readonly onProgress: EvalProgress;
}

const needsModel = (what: string) => new ReviewError('usage', `${what} needs a model; ${HOW_TO_SET_A_MODEL}`);

/** Rejects only before anything is spent. The report is redacted, and nothing goes to the run history or a sink. */
export async function runEvaluation(request: EvalRequest, runtime: Runtime): Promise<EvalReport> {
  const { named, clones, judgeModel, minF1, onProgress } = request;
  const { operator, version, redactor, signal } = runtime;
  const cases = await loadCases(request.paths, request.only);
  if (minF1 !== undefined && cases.every(({ labels }) => labels.length === 0)) {
    throw new ReviewError(
      'usage',
      'no case expects a finding, so F1 says nothing; add one that does, or drop --min-f1',
    );
  }
  const reviewer = { named, org: await readOrgPolicy(operator) };
  const layered = policyOf(operator, reviewer.org);
  await checkSkills(reviewer, layered, runtime);
  for (const { change } of cases)
    if (change.kind === 'commits' && clones !== undefined) await findClone(change, clones);
  const judge = judgeModel === undefined ? undefined : await connectJudge(judgeModel, layered.policy, runtime);

  // Even when all cases wait for one batch together, only a few fetch at a time.
  const inTurn = atMost(CASES_AT_ONCE);
  async function review(evalCase: EvalCase) {
    const own = { ...runtime, signal: follow(signal) };
    const repository = await inTurn(() => openChange(evalCase.change, clones, own));
    return reviewCase(evalCase, repository, reviewer, own).finally(() => repository.close());
  }

  request.onStart(cases.length, layered.policy.max_cost_usd);
  const casesAtOnce = operator.batch ? cases.length : CASES_AT_ONCE;
  const terms = { version, judgeModel, minF1 };
  return redactor.deep(await evaluate(cases, { ...terms, review, judge, casesAtOnce, clock, signal, onProgress }));
}

/** Node warns of a leak when many cases listen to one signal. */
const follow = (signal: AbortSignal) => AbortSignal.any([signal]);

/** A mistake of the operator's is one error, not a failure of every case. */
async function checkSkills({ named, org }: Reviewer, layered: LayeredPolicy, runtime: Runtime): Promise<void> {
  refuseOpencode('eval', runtime);
  const hasModel = runtime.operator.connection !== undefined;
  if (!hasModel && !namesSkills(named)) throw needsModel('eval');
  const { skills } = await chooseSkills({ named, layered, org, operatorFiles: diskFiles }, runtime);
  const stranded = skills.find(({ kind }) => kind === 'model' && !hasModel);
  if (stranded) throw needsModel(`the skill ${stranded.name}`);
}

async function connectJudge(name: string, policy: Policy, runtime: Runtime): Promise<Evaluator['judge']> {
  const { operator, redactor, signal } = runtime;
  const models = await createContainer(operator, policy).getAsync(MODELS);
  if (!models) throw needsModel('--judge');
  const setup = { model: models(name), policy, limits: operator.limits, clock, redact: redactor.text };
  return (pairs) => judgeCase(pairs, { ...setup, signal: follow(signal) });
}
