import { loadRunHistory, runsFolder, type OperatorFlags, type Shelf } from '@pragent/adapters';
import {
  readSetting,
  readVariable,
  ReviewError,
  summarizeReplays,
  wholeNumber,
  type Bundle,
  type Replayed,
} from '@pragent/domain';
import { EXIT } from '../exit-codes';
import { runtimeOf, type Invocation } from '../invocation';
import { showProgress } from '../terminal/progress';
import { replayReport } from '../terminal/replay-report';
import { screenOf } from '../terminal/screen';

export interface ReplayFlags extends OperatorFlags {
  readonly last?: string;
  readonly skill?: readonly string[];
  readonly skillsDir?: readonly string[];
  readonly repoPath?: readonly string[];
  readonly format: string;
}

export async function replayCommand(names: string[], flags: ReplayFlags, invocation: Invocation): Promise<number> {
  const { env, log, signal, stdout, print } = invocation;
  const last = readSetting('last', flags.last, {}, wholeNumber(1));
  if (names.length > 0 === (last !== undefined)) {
    throw new ReviewError('usage', 'name the runs, as in `replay last`, or else pass --last N');
  }
  const { Shelf, readBundle, replay, skillsForReplay } = await loadRunHistory();
  const shelf = await Shelf.open(runsFolder(flags.runsDir, env));
  const bundles = new Map<string, Bundle>();
  for (const name of names) {
    const run = await shelf.find(name);
    bundles.set(run.id, await readBundle(run));
  }
  const chosen = last === undefined ? [...bundles.values()] : await newest(last, shelf, invocation);

  // Replays that run together each need a progress display of their own.
  const newRuntime = () => runtimeOf(flags, invocation, showProgress({ ...log, isLive: false }).observe);
  const request = {
    clones: flags.repoPath,
    skills: await skillsForReplay({ skills: flags.skill ?? [], folders: flags.skillsDir ?? [] }, newRuntime()),
    outcomes: await shelf.outcomes(),
    overrides: { maxTurns: (flags.maxTurns ?? readVariable(env, 'MAX_TURNS')) !== undefined },
  };

  async function replayOne(bundle: Bundle): Promise<Replayed> {
    const { repo, pr, result } = bundle;
    const run = { run_id: result.run_id, repo, pr, head: result.head };
    if (signal.aborted) return { ...run, error: 'cancelled' };
    if (!request.skills && bundle.plans.length === 0)
      return { ...run, error: 'no model took part in it; pass --skill' };
    log.info(`Replaying ${result.run_id}`);
    try {
      return { ...run, ...(await replay(bundle, request, newRuntime())) };
    } catch (error) {
      // One run's trouble must not lose the replays that have been paid for.
      if (error instanceof ReviewError && error.code !== 'usage') return { ...run, error: error.message };
      throw error;
    }
  }
  const replays: Replayed[] = [];
  if (flags.batch) replays.push(...(await Promise.all(chosen.map(replayOne))));
  else for (const bundle of chosen) replays.push(await replayOne(bundle));

  const report = invocation.redactor.deep(summarizeReplays(replays));
  await print(
    flags.format === 'json' ? JSON.stringify(report, undefined, 2) : replayReport(report, screenOf(stdout, env)),
  );
  return report.total.compared === 0 ? EXIT.noReview : EXIT.done;
}

/** Passes over the runs that give nothing to compare with. */
async function newest(wanted: number, shelf: Shelf, { log }: Invocation): Promise<Bundle[]> {
  const { readBundle } = await loadRunHistory();
  // It says why there is none.
  if (shelf.runs.length === 0) await shelf.find('last');
  const bundles = [];
  for (const run of shelf.runs) {
    const bundle = await readBundle(run).catch((error: unknown) => log.warn((error as ReviewError).message));
    if (bundle?.result.skills.some(({ batches_finished: finished, model }) => model && finished > 0))
      bundles.push(bundle);
    if (bundles.length === wanted) break;
  }
  if (bundles.length === 0)
    throw new ReviewError('usage', 'no model took part in any recorded run; name one, with --skill');
  return bundles;
}
