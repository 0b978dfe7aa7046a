import { interruptedExit } from '../exit-codes';
import type { ReplayFlags } from '../replay/replay-command';
import { batchOption, limitOptions, repeatable, reportFormatOption, runsDirOption } from '../shared-options';
import type { Register } from './register';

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
      const { replayCommand } = await import('../replay/replay-command');
      const code = await replayCommand(names, flags, invocation);
      exit(interruptedExit(invocation.signal) ?? code);
    });
  for (const option of [batchOption(), ...limitOptions(), runsDirOption(), reportFormatOption()]) {
    command.addOption(option);
  }
};
