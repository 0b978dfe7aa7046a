import { readOrgPolicy, runInit, underOrgPolicy, type InitOutcome, type OperatorFlags } from '@pragent/application';
import { HOW_TO_SET_A_MODEL, plural, PROFILE_PATH, profileRiskPaths, type ReviewObserver } from '@pragent/domain';
import { showProgress } from '../terminal/progress';
import { runtimeOf, type Invocation, type Register } from './invocation';
import { repoPathOption } from './options';

interface InitFlags extends Pick<OperatorFlags, 'maxCost' | 'orgPolicy'> {
  readonly refresh?: boolean;
  readonly repoPath?: string;
  /** `false` for --no-model. */
  readonly model?: string | false;
}

export const registerInit: Register = (program, invocation) => {
  program
    .command('init')
    .description(`Write ${PROFILE_PATH} and a starter config, and print the CI recipe`)
    .option('--refresh', 'update the profile, and keep your edits')
    .addOption(repoPathOption())
    .option('--model <name>', "the model that describes conventions and roles (default: the lite tier's)")
    .option('--no-model', 'only scan')
    .option('--max-cost <usd|none>', 'the most that the model may spend (default: 5)')
    .option('--org-policy <file>', "the organisation's defaults, locks and profile enrichers")
    .action((flags: InitFlags) => initCommand(flags, invocation));
};

async function initCommand({ model, ...flags }: InitFlags, invocation: Invocation): Promise<void> {
  const { log } = invocation;
  const progress = showProgress(log);
  // The progress display would repeat a failure that the warning explains.
  const observe: ReviewObserver = (event) => {
    const starts = event.type === 'run_progress' && event.event.type === 'step' && event.event.step === 1;
    if (starts) log.info('Asking the model for conventions and roles.');
    if (event.type !== 'run_finished') progress.observe(event);
  };
  const given = runtimeOf({ ...flags, model: model === false ? undefined : model }, invocation, observe);
  const runtime = underOrgPolicy(await readOrgPolicy(given), given);
  const hasModel = runtime.operator.harness?.isExternal === false;
  const request = { path: flags.repoPath ?? '.', refresh: flags.refresh ?? false };
  const outcome = await runInit({ ...request, useModel: hasModel && model !== false }, runtime).finally(progress.stop);

  log.info(summaryOf(outcome));
  if (outcome.starterConfig) log.info(`Wrote ${outcome.starterConfig}.`);
  if (outcome.modelNote) log.info(outcome.modelNote);
  if (!hasModel && model !== false) {
    log.info(`To have conventions and roles described, ${HOW_TO_SET_A_MODEL}, and run pragent init --refresh.`);
  }
  await showRecipe(outcome, invocation);
}

function summaryOf({ profile, wasRefreshed }: InitOutcome): string {
  const counts = [
    plural(profile.languages.length, 'language'),
    plural(profile.modules.length, 'module'),
    plural(profileRiskPaths(profile).length, 'risk path'),
  ];
  return `${wasRefreshed ? 'Refreshed' : 'Wrote'} ${PROFILE_PATH}: ${counts.join(', ')}.`;
}

async function showRecipe({ recipe }: InitOutcome, { log, print }: Invocation): Promise<void> {
  if (recipe.kind === 'unknown_forge') {
    log.info("Found no forge or CI system. The recipes for each are in pragent's examples/ci folder.");
  }
  if (recipe.kind !== 'recipe') return;
  log.info(`To review pull requests with ${recipe.system}:`);
  await print(recipe.text);
}
