import { once } from 'node:events';
import { resolve } from 'node:path';
import {
  firstSet,
  Journal,
  messageOf,
  recordsOf,
  toBundle,
  type Environment,
  type Review,
  type ReviewRecord,
  type Sink,
} from '@pragent/domain';
import { recordsFile } from '../run-history/records-file';
import { expireBundles, writeBundle } from '../run-history/write-bundle';
import { warnerOf, type Runtime } from './runtime';
import type { Subject } from './subject';

const SINK_TIMEOUT_MS = 10_000;

export interface Recorder {
  /** To run the review with. */
  readonly runtime: Runtime;
  /** Writes its records, bundle and trace. Never rejects. */
  record(review: Review): Promise<void>;
}

const wantsTraces = (env: Environment) =>
  firstSet(env, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT') !== undefined &&
  env.OTEL_SDK_DISABLED?.toLowerCase() !== 'true' &&
  env.OTEL_TRACES_EXPORTER !== 'none';

export function recorderOf(subject: Subject, runtime: Runtime): Recorder {
  const { history, operator, env, redactor } = runtime;
  const journal = new Journal(Date.now);
  const observe: Runtime['observe'] = (event) => {
    journal.observe(event);
    runtime.observe(event);
  };

  async function record(review: Review): Promise<void> {
    const records = recordsOf(review, subject.origin);
    const [[run], { runs }] = [records, journal];
    const sinks = [...subject.sinks];
    if (history && history.keepDays > 0) {
      const checkout = subject.checkoutPath && resolve(subject.checkoutPath);
      const parts = {
        ...subject.job,
        ...operator,
        review,
        run,
        journal,
        checkout,
        byOpencode: Boolean(operator.opencode),
      };
      sinks.push({ name: 'bundles', write: () => writeBundle(history, toBundle(parts, redactor), runs, redactor) });
    }
    if (history) sinks.push({ name: 'expiry of bundles', write: () => expireBundles(history) });
    if (wantsTraces(env)) {
      const traced = { run, runs, provider: operator.connection?.provider };
      sinks.push({
        name: 'OpenTelemetry',
        write: async () => (await import('../sinks/otel')).exportTrace(traced, env),
      });
    }
    await writeRecords([...records, ...((await subject.outcomes?.(review)) ?? [])], sinks, runtime);
  }

  return { runtime: { ...runtime, observe }, record };
}

/** To the run history and to `sinks`. One that fails or hangs costs a warning. */
export async function writeRecords(
  records: readonly ReviewRecord[],
  sinks: readonly Sink[],
  runtime: Pick<Runtime, 'history' | 'observe'>,
): Promise<void> {
  const { history } = runtime;
  const write = async (sink: Sink) => {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), SINK_TIMEOUT_MS);
    const late = once(deadline.signal, 'abort').then(() => Promise.reject(new Error('it took too long')));
    try {
      await Promise.race([sink.write(records, deadline.signal), late]);
    } catch (error) {
      warnerOf(runtime)(`The sink ${sink.name} failed: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
    }
  };
  await Promise.all([...(history ? [recordsFile(history.folder)] : []), ...sinks].map(write));
}
