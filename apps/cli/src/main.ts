import { watchedFetch } from '@pragent/adapters';
import { messageOf } from '@pragent/domain';
import { EXIT } from './exit-codes';
import { createInvocation } from './invocation';
import type { Persona } from './persona';
import { run } from './program';
import { useProxy } from './proxy';

const REPEAT_AFTER_MS = 1000;

/** Sets up the process, runs one command line, and exits. */
export async function main(persona: Persona, args: readonly string[]): Promise<void> {
  const { env, stdout, stderr } = process;

  globalThis.fetch = watchedFetch(globalThis.fetch);

  // A failed write is reported to its own callback.
  for (const stream of [stdout, stderr]) stream.on('error', () => undefined);

  const host = { persona, env, stdout, stderr, signal: interruption() };
  const exitCode = await useProxy(env).then(
    () => run(args, host),
    (error: unknown) => {
      createInvocation(host).log.error(messageOf(error));
      return EXIT.usage;
    },
  );
  stderr.write('', () => process.exit(exitCode));
}

/**
 * The first signal stops the runs, and the review still prints what it has. Launchers such as npm pass a terminal's
 * signal on, so that it arrives twice; only a later one ends the process at once.
 */
function interruption(): AbortSignal {
  const controller = new AbortController();
  let interruptedAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      interruptedAt ??= Date.now();
      if (Date.now() - interruptedAt > REPEAT_AFTER_MS) process.exit(EXIT[signal]);
      controller.abort(signal);
    });
  }
  return controller.signal;
}
