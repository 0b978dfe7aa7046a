import { once } from 'node:events';
import { messageOf, recordsOf, type Review, type ReviewRecord, type Sink } from '@pragent/domain';
import { recordsFile } from '../run-history/records-file';
import { warnerOf, type Runtime } from './runtime';
import type { Subject } from './subject';

const SINK_TIMEOUT_MS = 10_000;

/** Never rejects. */
export async function record(review: Review, subject: Subject, runtime: Runtime): Promise<void> {
  const outcomes = (await subject.outcomes?.(review)) ?? [];
  await writeRecords([...recordsOf(review, subject.origin), ...outcomes], subject.sinks, runtime);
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
