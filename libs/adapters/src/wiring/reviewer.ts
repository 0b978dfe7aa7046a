import { randomUUID } from 'node:crypto';
import {
  dryRun,
  ReviewError,
  reviewChange,
  testModel,
  type DryRun,
  type ModelTest,
  type Policy,
  type Redactor,
  type Review,
  type ReviewInputs,
  type ReviewRequest,
} from '@pragent/domain';
import { CLOCK, createContainer, MODEL, SCANNER } from './container';
import type { RunSettings } from './settings';

export const HOW_TO_SET_A_MODEL = 'set ANTHROPIC_API_KEY or OPENAI_API_KEY, or PRAGENT_BASE_URL and PRAGENT_MODEL';

export interface ReviewerSetup {
  readonly settings: RunSettings;
  readonly policy: Policy;
  readonly version: string;
  readonly redactor: Redactor;
  readonly signal: AbortSignal;
}

export type ReviewJob = Omit<ReviewInputs, 'model' | 'policy'> & Pick<ReviewRequest, 'tierReason'>;

/** The use cases, with their adapters in place. */
export interface Reviewer {
  review(job: ReviewJob): Promise<Review>;
  dryRun(job: ReviewJob): Promise<DryRun>;
  testModel(): Promise<ModelTest>;
}

export function createReviewer({ settings, policy, version, redactor, signal }: ReviewerSetup): Reviewer {
  const container = createContainer(settings, policy);

  async function modelFor(purpose: string) {
    const model = await container.getAsync(MODEL);
    if (!model) throw new ReviewError('usage', `${purpose} needs a model; ${HOW_TO_SET_A_MODEL}`);
    return model;
  }

  async function inputsOf(job: ReviewJob): Promise<ReviewJob & ReviewInputs> {
    const skill = job.skills.find(({ kind }) => kind === 'model');
    return { ...job, policy, model: skill && (await modelFor(`the skill ${skill.name}`)) };
  }

  return {
    review: async (job) =>
      reviewChange({
        ...(await inputsOf(job)),
        runId: randomUUID(),
        version,
        limits: settings.limits,
        scanner: container.get(SCANNER),
        clock: container.get(CLOCK),
        redactor,
        signal,
      }),
    dryRun: async (job) => dryRun(await inputsOf(job)),
    testModel: async () =>
      testModel(
        await modelFor('--test'),
        AbortSignal.any([signal, AbortSignal.timeout(settings.limits.timeoutMs)]),
        redactor.text,
      ),
  };
}
