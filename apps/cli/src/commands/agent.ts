import type { OperatorFlags } from '@pragent/application';
import { runtimeOf } from '../invocation';
import { showProgress } from '../terminal/progress';
import { version } from '../version';
import type { Register } from './register';

/** The agent reads its own flags, so that a wrong one can still be delivered as a result. */
export const registerAgent: Register = (program, invocation, exit) => {
  const { name } = invocation.persona;
  program
    .command('agent')
    .description('Review a prepared checkout for a service, and deliver a JSON result')
    .argument('[flags...]', `see ${name} agent --help`)
    .helpOption(false)
    .allowUnknownOption()
    .action(async (args: string[]) => {
      const { runAgent } = await import('@pragent/agent');
      const { observe } = showProgress({ ...invocation.log, isLive: false });
      const persona = { ...invocation.persona, keepsHistory: false };
      const runtimeFor = (flags: OperatorFlags) => runtimeOf(flags, { ...invocation, persona }, observe);
      exit(await runAgent(args, { ...invocation, name, version, runtimeFor }));
    });
};
