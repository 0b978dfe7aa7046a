import { loadRunHistory, runsFolder } from '@pragent/adapters';
import { json, type Register } from './invocation';
import { reportFormatOption, runsDirOption } from './options';

export const registerExplain: Register = (program, { env, screen, print }) => {
  program
    .command('explain')
    .description('Tell why a review said what it said, and what it cost')
    .argument('<run>', 'a run id, the start of one, or last')
    .addOption(runsDirOption())
    .addOption(reportFormatOption())
    .action(async (name: string, flags: { runsDir?: string; format: string }) => {
      const { RecordedRuns, readBundle } = await loadRunHistory();
      const run = await (await RecordedRuns.open(runsFolder(flags.runsDir, env))).find(name);
      const bundle = await readBundle(run);
      if (flags.format === 'json') return print(json(bundle));
      const { explainReport } = await import('../terminal/explain-report');
      return print(explainReport(bundle, run.path, screen));
    });
};
