import { ForgeError, messageOf, oneLine, ReviewError } from '@pragent/domain';
import { Command, CommanderError } from 'commander';
import { registerAgent } from './commands/agent';
import { registerDoctor } from './commands/doctor';
import { registerEval } from './commands/eval';
import { registerExplain } from './commands/explain';
import { registerFeedback } from './commands/feedback';
import { registerInit } from './commands/init';
import { registerReplay } from './commands/replay';
import { registerReview } from './commands/review';
import { registerServe } from './commands/serve';
import { registerSkills } from './commands/skills';
import { registerStats } from './commands/stats';
import { EXIT, interruptedExit } from './exit-codes';
import { createInvocation, OutputError, type Host } from './invocation';
import { version } from './version';

const COMMANDS = [
  registerReview,
  registerAgent,
  registerInit,
  registerDoctor,
  registerSkills,
  registerServe,
  registerExplain,
  registerReplay,
  registerEval,
  registerStats,
  registerFeedback,
];

/** Runs one command line, and gives its exit code. */
export async function run(args: readonly string[], host: Host): Promise<number> {
  const invocation = createInvocation(host);
  let exitCode: number = EXIT.done;

  const program = new Command(host.persona.name)
    .description('Reviews a change with a read-only model agent, and says what it checked, found and left out.')
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => undefined });

  for (const register of COMMANDS) register(program, invocation, (code) => (exitCode = code));

  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    const [code, message] = explain(error, host.persona.name);
    invocation.log.error(host.signal.aborted ? 'cancelled' : oneLine(message));
    return interruptedExit(host.signal) ?? code;
  }
}

function explain(error: unknown, name: string): [exitCode: number, message: string] {
  if (error instanceof CommanderError) {
    return [EXIT.usage, `${error.message.replace(/^error: |\.$/g, '')}; see ${name} --help`];
  }
  if (error instanceof ReviewError) {
    return [error.code === 'usage' || error.code === 'skills_invalid' ? EXIT.usage : EXIT.noReview, error.message];
  }
  if (error instanceof ForgeError) return [error.kind === 'unavailable' ? EXIT.noReview : EXIT.usage, error.message];
  if (error instanceof OutputError) return [EXIT.notDelivered, error.message];
  return [EXIT.noReview, `internal error, please report it: ${messageOf(error)}`];
}
