import { createReadStream } from 'node:fs';
import { messageOf, ReviewError } from '@pragent/domain';
import { RECORDS_FILE } from './place';

/** A record takes a few kilobytes. Past this length, a file without line ends is not held in memory. */
const LONGEST_LINE = 1024 * 1024;

export function unreadable(path: string, cause: unknown): ReviewError {
  const missing = cause instanceof Error && 'code' in cause && cause.code === 'ENOENT';
  const problem = missing ? `${path} does not exist` : `cannot read ${path} (${messageOf(cause)})`;
  return new ReviewError('usage', `${problem}; name a ${RECORDS_FILE}, or a folder that has some below it`, { cause });
}

/** Many lines at a time, since an `await` for each is slow. */
export async function* linesOf(file: string, signal?: AbortSignal): AsyncGenerator<string[]> {
  const chunks: AsyncIterable<string> = createReadStream(file, { encoding: 'utf8', signal });
  let unfinished = '';
  try {
    for await (const chunk of chunks) {
      const lines = (unfinished + chunk).split('\n');
      unfinished = lines.pop()?.slice(0, LONGEST_LINE) ?? '';
      yield lines;
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  yield [unfinished];
}
