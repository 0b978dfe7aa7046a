import { readLocalPolicy, runModelTest, type Runtime } from '@pragent/application';
import { duration, visible } from '@pragent/domain';
import { EXIT, type Invocation } from './invocation';

/** `--test`. It needs no repository. */
export async function modelTestCommand(
  { repoPath = '.' }: { readonly repoPath?: string },
  runtime: Runtime,
  { log, print }: Invocation,
): Promise<number> {
  const { operator, redactor } = runtime;
  const { layered } = await readLocalPolicy(repoPath, runtime);
  const started = Date.now();
  const result = await runModelTest(layered, runtime);
  const name = visible(redactor.text(`${result.model} (${operator.harness?.provider ?? "opencode's own config"})`));
  if (!result.ok) {
    log.error(`${name} did not answer. ${result.cause.message}`);
    return EXIT.noReview;
  }
  if (!result.calledTool && !operator.harness?.isExternal)
    log.warn('The model did not call the tool that it was given. A review needs tool calls.');
  await print(`${name} answered in ${duration(Date.now() - started)}.`);
  return EXIT.done;
}
