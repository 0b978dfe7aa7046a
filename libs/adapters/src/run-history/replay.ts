import {
  compareReplay,
  HOW_TO_SET_A_MODEL,
  isRecordedChange,
  replayInputs,
  ReviewError,
  showPath,
  type Bundle,
  type Comparison,
  type CountedOutcome,
  type SkillSet,
} from '@pragent/domain';
import { loadSkills, type SkillChoice } from '@pragent/skills';
import { openCheckout, type OpenRepository } from '../git';
import { warnerOf, type Runtime } from '../wiring/runtime';
import { namesSkills } from '../wiring/skill-sources';
import { orClose } from '../wiring/subject';
import { runReview } from '../wiring/use-cases';
import { refuseOpencode } from '../wiring/use-opencode';

export interface ReplayRequest {
  /** By default the one that the bundle names, and then the current folder. */
  readonly clones: readonly string[] | undefined;
  readonly skills: SkillSet | undefined;
  readonly outcomes: readonly CountedOutcome[];
  /** Whether the operator's limit replaces the recorded one. */
  readonly overrides: { readonly maxTurns: boolean };
}

/** The skills that replace the recorded ones, if any are named. It also checks that there is a model to replay with. */
export async function skillsForReplay(named: SkillChoice, runtime: Runtime): Promise<SkillSet | undefined> {
  refuseOpencode('a replay', runtime);
  if (!runtime.operator.connection) throw new ReviewError('usage', `a replay needs a model; ${HOW_TO_SET_A_MODEL}`);
  return namesSkills(named) ? { skills: await loadSkills(named, warnerOf(runtime)), named: true } : undefined;
}

/** Reviews again what a bundle describes. Nothing is published or recorded. */
export async function replay(bundle: Bundle, request: ReplayRequest, runtime: Runtime): Promise<Comparison> {
  const { operator } = runtime;
  const asBefore = {
    ...operator,
    contextLimit: operator.contextLimit ?? bundle.context_limit ?? undefined,
    limits: request.overrides.maxTurns ? operator.limits : { ...operator.limits, maxSteps: bundle.max_turns },
  };
  const inputs = replayInputs(bundle, operator, request.skills);
  const repository = await openRecordedChange(bundle, request.clones, runtime);
  try {
    const review = await runReview({ repository, ...inputs }, { ...runtime, operator: asBefore });
    return compareReplay(bundle, review, request.outcomes);
  } finally {
    await repository.close();
  }
}

async function openRecordedChange(bundle: Bundle, clones: ReplayRequest['clones'], { env, signal }: Runtime) {
  const { base, head } = bundle.result;
  const { uncommitted } = bundle;
  const places = clones ?? [bundle.checkout ?? [], '.'].flat();

  async function openAt(place: string): Promise<OpenRepository | undefined> {
    const checkout = await openCheckout(place, env);
    const range = { base, head: uncommitted ? undefined : head, uncommitted, exact: true, signal };
    const repository = await checkout.openChange(range);
    if (await orClose(repository, () => isRecordedChange(repository, bundle))) return repository;
    await repository.close();
    return undefined;
  }
  const unlessAbsent = (error: unknown) => {
    const absent = clones ? ['commit_missing'] : ['commit_missing', 'checkout_missing'];
    if (error instanceof ReviewError && absent.includes(error.code)) return undefined;
    throw error;
  };

  for (const place of places) {
    const repository = await openAt(place).catch(unlessAbsent);
    if (repository) return repository;
  }
  if (uncommitted) {
    throw new ReviewError('commit_missing', 'it reviewed uncommitted work, and the work tree has changed since');
  }
  const where = places.map((place) => (place === '.' ? 'the current folder' : showPath(place))).join(' and ');
  const fix = `in a clone of ${showPath(bundle.repo)}, run \`git fetch origin ${base} ${head}\` and replay from there`;
  throw new ReviewError('commit_missing', `its commits are gone from ${where}; ${fix}`);
}
