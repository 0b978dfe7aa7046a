import { watchedFetch } from '@pragent/adapters';
import { firstSet } from '@pragent/domain';
import { EXIT } from './exit-codes';
import { run } from './program';

const { env, stdout, stderr } = process;

globalThis.fetch = watchedFetch(globalThis.fetch);
if (firstSet(env, 'HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy')) {
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new EnvHttpProxyAgent());
}

// A failed write is reported to its own callback.
for (const stream of [stdout, stderr]) stream.on('error', () => undefined);

// The first signal stops the runs, and the review still prints what it has. Launchers such as npm pass a terminal's
// signal on, so that it arrives twice; only a later one ends the process at once.
const REPEAT_AFTER_MS = 1000;
const interruption = new AbortController();
let interrupted: { readonly exitCode: number; readonly at: number } | undefined;
for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.on(signal, () => {
    if (interrupted && Date.now() - interrupted.at > REPEAT_AFTER_MS) process.exit(interrupted.exitCode);
    interrupted ??= { exitCode: EXIT[signal], at: Date.now() };
    interruption.abort();
  });
}

const exitCode = await run(process.argv.slice(2), { env, stdout, stderr, signal: interruption.signal });
stderr.write('', () => process.exit(interrupted?.exitCode ?? exitCode));
