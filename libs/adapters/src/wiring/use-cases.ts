import { randomUUID } from 'node:crypto';
import { reviewOnServer, type ServerReview } from '@pragent/application';
import {
  dryRun,
  modelToUse,
  reviewChange,
  testModel,
  type DryRun,
  type LayeredPolicy,
  type ModelTest,
  type Review,
  type ReviewRequest,
} from '@pragent/domain';
import { CLOCK, createContainer, MODELS, SCANNER } from './container';
import type { Runtime } from './runtime';
import { admitOpencode } from './use-opencode';

/** What to review, and by which rules. */
export type ReviewJob = Omit<ReviewRequest, keyof Runtime | 'models' | 'runId' | 'limits' | 'scanner' | 'clock'> & {
  readonly server?: ServerReview;
};

async function requestFor(job: ReviewJob, runtime: Runtime): Promise<ReviewRequest> {
  const { operator, version, redactor, signal, observe } = runtime;
  const container = createContainer(operator, job.layered.policy);
  const needsModel = job.skills.skills.some(({ kind }) => kind === 'model');
  if (needsModel) admitOpencode(job.layered, runtime);
  return {
    ...job,
    runId: randomUUID(),
    models: needsModel ? await container.getAsync(MODELS) : undefined,
    scanner: container.get(SCANNER),
    clock: container.get(CLOCK),
    limits: operator.limits,
    version,
    redactor,
    signal,
    observe,
  };
}

export async function runReview({ server, ...job }: ReviewJob, runtime: Runtime): Promise<Review> {
  const request = await requestFor(job, runtime);
  return server ? reviewOnServer(request, server) : reviewChange(request);
}

export const runDryRun = async (job: ReviewJob, runtime: Runtime): Promise<DryRun> =>
  runtime.redactor.deep(await dryRun(await requestFor(job, runtime)));

/** Tries the model of the lite tier. */
export async function runModelTest(
  layered: LayeredPolicy,
  runtime: Runtime,
): Promise<ModelTest & { readonly model: string }> {
  const { operator, redactor, signal } = runtime;
  admitOpencode(layered, runtime);
  const models = await createContainer(operator, layered.policy).getAsync(MODELS);
  const model = modelToUse('lite', { layered, models }, 'the test');
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(operator.limits.timeoutMs)]);
  return { model: model.name, ...(await testModel(model, deadline, redactor.text)) };
}
