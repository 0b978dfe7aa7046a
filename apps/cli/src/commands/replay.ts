import { loadRunHistory, runsFolder, type RecordedRuns } from '@pragent/adapters';
import {
  modelTookPart,
  readOrgPolicy,
  replayRuns,
  skillsForReplay,
  underOrgPolicy,
  type OperatorFlags,
} from '@pragent/application';
import {
  readSetting,
  readVariable,
  ReviewError,
  summarizeReplays,
  usageError,
  wholeNumber,
  type Bundle,
} from '@pragent/domain';
import { showProgress } from '../terminal/progress';
import { EXIT, interruptedExit, json, runtimeOf, type Invocation, type Register } from './invocation';
import { batchOption, limitOptions, orgPolicyOption, repeatable, reportFormatOption, runsDirOption } from './options';

interface ReplayFlags extends OperatorFlags {
  readonly last?: string;
  readonly skill?: readonly string[];
  readonly skillsDir?: readonly string[];
  readonly repoPath?: readonly string[];
  readonly format: string;
}

const EXAMPLES = `
Examples:
  pragent replay last --model claude-haiku-4-5
  pragent replay --last 20 --skill ./security.md --batch`;

export const registerReplay: Register = (program, invocation, exit) => {
  const command = program
    .command('replay')
    .description('Review recorded runs again with another model or skill, and compare; publishes nothing')
    .argument('[runs...]', 'run ids, the starts of them, or last')
    .option('--last <n>', 'the newest runs in which a model took part')
    .option('--model <name>', 'in place of the recorded models')
    .addOption(repeatable('--skill <name|path>', 'in place of the recorded skills'))
    .addOption(repeatable('--skills-dir <dir>', 'a folder of such skills'))
    .addOption(repeatable('--repo-path <dir>', 'a clone with the commits, if not where the run was, or here'))
    .addHelpText('after', EXAMPLES)
    .action(async (names: string[], flags: ReplayFlags) => {
      const code = await replayCommand(names, flags, invocation);
      exit(interruptedExit(invocation.signal) ?? code);
    });
  for (const option of [orgPolicyOption(), batchOption(), ...limitOptions(), runsDirOption(), reportFormatOption()]) {
    command.addOption(option);
  }
};

async function replayCommand(names: string[], flags: ReplayFlags, invocation: Invocation): Promise<number> {
  const { env, log, screen, print } = invocation;
  const last = readSetting('last', flags.last, {}, wholeNumber(1));
  if (names.length > 0 === (last !== undefined)) {
    throw usageError('name the runs, as in `replay last`, or else pass --last N');
  }
  const { RecordedRuns, readBundle } = await loadRunHistory();
  const recorded = await RecordedRuns.open(runsFolder(flags.runsDir, env));
  const bundles = new Map<string, Bundle>();
  for (const name of names) {
    const run = await recorded.find(name);
    bundles.set(run.id, await readBundle(run));
  }
  const chosen = last === undefined ? [...bundles.values()] : await newest(last, recorded, invocation);

  // Replays that run together each need a progress display of their own.
  const plainRuntime = () => runtimeOf(flags, invocation, showProgress({ ...log, isLive: false }).observe);
  // Only its connections count, since the settings are the recorded ones.
  const org = await readOrgPolicy(plainRuntime());
  const newRuntime = () => underOrgPolicy(org, plainRuntime());
  const request = {
    clones: flags.repoPath,
    skills: await skillsForReplay({ skills: flags.skill ?? [], folders: flags.skillsDir ?? [] }, newRuntime()),
    outcomes: await recorded.outcomes(),
    overrides: { maxTurns: (flags.maxTurns ?? readVariable(env, 'MAX_TURNS')) !== undefined },
    onStart: (runId: string) => log.info(`Replaying ${runId}`),
  };
  const replays = await replayRuns(chosen, request, newRuntime);

  const { replayReport } = await import('../terminal/replay-report');
  const report = invocation.redactor.deep(summarizeReplays(replays));
  await print(flags.format === 'json' ? json(report) : replayReport(report, screen));
  return report.total.compared === 0 ? EXIT.noReview : EXIT.done;
}

/** Passes over the runs that give nothing to compare with. */
async function newest(wanted: number, recorded: RecordedRuns, { log }: Invocation): Promise<Bundle[]> {
  const { readBundle } = await loadRunHistory();
  // It says why there is none.
  if (recorded.runs.length === 0) await recorded.find('last');
  const bundles = [];
  for (const run of recorded.runs) {
    const bundle = await readBundle(run).catch((error: unknown) => log.warn((error as ReviewError).message));
    if (bundle && modelTookPart(bundle)) bundles.push(bundle);
    if (bundles.length === wanted) break;
  }
  if (bundles.length === 0) throw usageError('no model took part in any recorded run; name one, with --skill');
  return bundles;
}
