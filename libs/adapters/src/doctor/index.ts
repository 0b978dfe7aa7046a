import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { HOW_TO_SET_A_MODEL, plural, readConfig, readProfile, ReviewError, type LayeredPolicy } from '@pragent/domain';
import { diskFiles } from '@pragent/skills';
import { detectCi } from '../forge';
import { openCheckout, workTree } from '../git';
import { chooseSkills } from '../wiring/choose-skills';
import { staleProfileWarning } from '../wiring/local-subject';
import { hasModel, policyOf, readOrgPolicy } from '../wiring/operator';
import { loadPlugins } from '../wiring/plugins';
import type { Runtime } from '../wiring/runtime';
import { runModelTest } from '../wiring/use-cases';
import { checkForge, type ForgeClues } from './check-forge';
import { Checkup, type Diagnosis } from './diagnosis';

export type { Diagnosis };

const OLDEST_GIT = { major: 2, minor: 34 };

export interface DoctorRequest extends Omit<ForgeClues, 'remoteUrl'> {
  readonly path: string;
  readonly skills: readonly string[];
}

/** Checks all that a review depends on. `layered` is absent when the config cannot be read. */
export async function examine(
  request: DoctorRequest,
  runtime: Runtime,
  modelProblem?: string,
): Promise<{ diagnoses: readonly Diagnosis[]; layered?: LayeredPolicy }> {
  const { env, operator } = runtime;
  const checkup = new Checkup();
  const git = (...args: string[]) =>
    promisify(execFile)('git', args, { env }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    );

  checkGit(await git('--version'), checkup);
  const checkout = await checkup.attempt('git', () => openCheckout(request.path, env), 'warning');
  if (checkout) checkup.note('git', 'ok', `The repository is ${checkout.root}`);
  const root = checkout?.root ?? request.path;

  const configured = await checkup.attempt('config', async () => {
    const [org, config] = [await readOrgPolicy(operator), await readConfig(workTree(root))];
    const sources = [org && operator.orgPolicyPath, config?.name].filter(Boolean);
    checkup.note(
      'config',
      'ok',
      sources.length > 0 ? `Read ${sources.join(' and ')}` : 'No file, so the defaults apply',
    );
    return { org, layered: policyOf(operator, org, config) };
  });
  const { org, layered = policyOf(operator, undefined) } = configured ?? {};
  for (const note of layered.notes) checkup.note('config', 'warning', note);

  await checkup.attempt('profile', async () => {
    const profile = await readProfile(workTree(root));
    const stale = profile && (await staleProfileWarning(profile, root, env));
    if (profile) checkup.note('profile', stale ? 'warning' : 'ok', stale ?? 'Read .pragent/profile.yml');
  });
  await checkup.attempt('plugins', async () => {
    const names = Object.values(await loadPlugins(org)).flatMap((parts) => parts.map(({ name }) => name));
    if (names.length > 0) checkup.note('plugins', 'ok', names.join(', '));
  });
  await checkup.attempt('skills', async () => {
    const sources = { named: { skills: request.skills, folders: [] }, layered, org, operatorFiles: diskFiles };
    const { skills, notes } = await chooseSkills(
      { ...sources, repository: { files: diskFiles, root } },
      noting('skills', runtime, checkup),
    );
    checkup.note('skills', 'ok', `${plural(skills.length, 'skill')}: ${skills.map(({ name }) => name).join(', ')}`);
    for (const note of notes) checkup.note('skills', 'warning', note);
  });

  if (modelProblem !== undefined) checkup.note('model', 'problem', modelProblem);
  else if (!hasModel(operator))
    checkup.note('model', detectCi(env) ? 'problem' : 'warning', `None is configured; ${HOW_TO_SET_A_MODEL}`);
  else await checkup.attempt('model', () => checkModel(layered, runtime, checkup));

  const remoteUrl = await git('-C', root, 'remote', 'get-url', 'origin');
  await checkup.attempt('forge', () => checkForge({ ...request, remoteUrl }, runtime, checkup));
  return { diagnoses: checkup.diagnoses, layered: configured?.layered };
}

const noting = (topic: Diagnosis['topic'], runtime: Runtime, checkup: Checkup): Runtime => ({
  ...runtime,
  observe(event) {
    if (event.type === 'warning') checkup.note(topic, 'warning', event.message);
  },
});

function checkGit(version: string | undefined, checkup: Checkup): void {
  const [major = 0, minor = 0] =
    /(\d+)\.(\d+)/
      .exec(version ?? '')
      ?.slice(1)
      .map(Number) ?? [];
  const isRecent = major > OLDEST_GIT.major || (major === OLDEST_GIT.major && minor >= OLDEST_GIT.minor);
  const fix = `install git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or later`;
  if (version !== undefined && isRecent) checkup.note('git', 'ok', version);
  else checkup.note('git', 'problem', `${version ?? 'git was not found'}; ${fix}`);
}

async function checkModel(layered: LayeredPolicy, runtime: Runtime, checkup: Checkup): Promise<void> {
  const result = await runModelTest(layered, noting('model', runtime, checkup));
  if (!result.ok) throw new ReviewError('usage', `${result.model} did not answer. ${result.cause.message}`);
  if (runtime.operator.opencode) checkup.note('model', 'ok', `${result.model} answered`);
  else if (result.calledTool) checkup.note('model', 'ok', `${result.model} answered, and can call tools`);
  else checkup.note('model', 'warning', `${result.model} answered without calling its tool; choose a model that can`);
}
