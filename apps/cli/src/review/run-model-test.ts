import { createReviewer, type RunSettings } from '@pragent/adapters';
import { duration, policySchema, visible } from '@pragent/domain';
import { EXIT } from '../exit-codes';
import type { Invocation } from '../invocation';
import { version } from '../version';

/** `--test`. It needs no repository. */
export async function runModelTest(settings: RunSettings, invocation: Invocation): Promise<number> {
  const { log, print, redactor, signal } = invocation;
  const started = Date.now();
  const result = await createReviewer({
    settings,
    policy: policySchema.parse({}),
    version,
    redactor,
    signal,
  }).testModel();
  const { model = '', provider = '' } = settings.connection ?? {};
  const name = visible(redactor.text(`${model} (${provider})`));
  if (!result.ok) {
    log.error(`${name} did not answer. ${result.cause.message}`);
    return EXIT.noReview;
  }
  if (!result.calledTool) log.warn('The model did not call the tool that it was given. A review needs tool calls.');
  await print(`${name} answered in ${duration(Date.now() - started)}.`);
  return EXIT.done;
}
