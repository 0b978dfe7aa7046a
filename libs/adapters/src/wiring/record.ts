import { once } from 'node:events';
import { messageOf, recordsOf, type Origin, type Review, type Sink } from '@pragent/domain';
import { warnerOf, type Runtime } from './runtime';

const SINK_TIMEOUT_MS = 10_000;

/** A sink that fails or hangs costs a warning. */
export async function record(review: Review, origin: Origin, sinks: readonly Sink[], runtime: Runtime): Promise<void> {
  const write = async (sink: Sink) => {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), SINK_TIMEOUT_MS);
    const late = once(deadline.signal, 'abort').then(() => Promise.reject(new Error('it took too long')));
    try {
      await Promise.race([sink.write(recordsOf(review, origin), deadline.signal), late]);
    } catch (error) {
      warnerOf(runtime)(`The sink ${sink.name} failed: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
    }
  };
  await Promise.all(sinks.map(write));
}
