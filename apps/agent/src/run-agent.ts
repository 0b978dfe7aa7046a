import { messageOf } from '@pragent/domain';
import { readCommandLine } from './flags';
import type { AgentHost } from './host';
import { produceResult } from './produce-result';
import { readTargets, type Target } from './targets';

const EXIT = { done: 0, usage: 2, noReview: 3, notDelivered: 4 } as const;

/** Runs the arguments that follow `agent`, and gives the exit code. */
export async function runAgent(args: readonly string[], host: AgentHost): Promise<number> {
  const { flags, mistake, help } = readCommandLine(args, host.name);
  if (help !== undefined) {
    await new Promise((resolve) => host.stdout.write(help, resolve));
    return EXIT.done;
  }

  const { targets, mistake: wrongTarget } = await readTargets(flags, host);
  const obstacle = targets.length === 1 ? targets[0]?.obstacle : undefined;
  if (obstacle !== undefined) {
    host.log.error(`nothing was reviewed, since ${obstacle}`);
    return EXIT.notDelivered;
  }

  const { result, recorded } = await produceResult({ flags, mistake: mistake ?? wrongTarget }, host);
  if (result.status === 'error') host.log.error(`${result.error.code}: ${result.error.message}`);
  else host.log.info(`Verdict: ${result.verdict}`);

  const json = `${JSON.stringify(result)}\n`;
  const delivered = await Promise.all(targets.map((target) => deliver(json, target, host)));
  await recorded;
  if (delivered.includes(false)) return EXIT.notDelivered;
  if (result.status === 'completed') return EXIT.done;
  return result.error.code === 'usage' ? EXIT.usage : EXIT.noReview;
}

async function deliver(json: string, { name, send }: Target, { log }: AgentHost): Promise<boolean> {
  try {
    await send(json);
    log.info(`The result was delivered to ${name}`);
    return true;
  } catch (error) {
    log.error(`the result could not be delivered to ${name}: ${messageOf(error)}`);
    return false;
  }
}
