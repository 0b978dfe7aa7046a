import { Socket } from 'node:net';
import { LIMITS, ReviewError } from '@pragent/domain';
import { SNIFF_BYTES, type Loaded } from './file-content';
import type { Git, GitProcess } from './git-process';

/** Loads an object: whole if it has at most `wholeUpTo` bytes, else only its start. */
export type LoadObject = (id: string, wholeUpTo: number) => Promise<Loaded>;

interface Request {
  readonly id: string;
  readonly wholeUpTo: number;
  readonly resolve: (object: Loaded) => void;
  readonly reject: (error: unknown) => void;
}

export const missingObject = (id: string): ReviewError =>
  new ReviewError(
    'diff_failed',
    `git object ${id} is missing or damaged; run \`git fsck\`, or clone the repository again`,
  );

/**
 * Settles `queue` in order from the output of `cat-file --batch`. The returned function takes the next chunk, and
 * answers `false` when starting git again is quicker than skipping the rest of a giant object.
 */
function answerReader(queue: Request[]): (chunk: Buffer) => boolean {
  let header = '';
  let body: { readonly object: Loaded; received: number } | undefined;

  function readHeader(chunk: Buffer, request: Request): Buffer {
    const end = chunk.indexOf('\n') + 1 || chunk.length;
    header += chunk.toString('latin1', 0, end);
    if (header.endsWith('\n')) {
      const size = Number(header.split(' ')[2]);
      header = '';
      if (Number.isNaN(size)) queue.shift()?.reject(missingObject(request.id));
      else {
        const bytes = Buffer.alloc(size <= request.wholeUpTo ? size : Math.min(size, SNIFF_BYTES));
        body = { object: { size, bytes }, received: 0 };
      }
    }
    return chunk.subarray(end);
  }

  return (chunk) => {
    while (chunk.length > 0 && queue[0]) {
      if (!body) {
        chunk = readHeader(chunk, queue[0]);
        continue;
      }
      const { object } = body;
      const total = object.size + '\n'.length;
      const taken = Math.min(chunk.length, total - body.received);
      if (body.received < object.bytes.length) chunk.copy(object.bytes, body.received, 0, taken);
      body.received += taken;
      chunk = chunk.subarray(taken);

      const giant = body.received >= object.bytes.length && total - body.received > LIMITS.fileBytes;
      if (giant || body.received === total) {
        body = undefined;
        queue.shift()?.resolve(object);
      }
      if (giant) return false;
    }
    return true;
  };
}

function keepNodeAlive({ child }: GitProcess, alive: boolean): void {
  for (const handle of [child, ...child.stdio.filter((pipe) => pipe instanceof Socket)]) {
    if (alive) handle.ref();
    else handle.unref();
  }
}

/** One `cat-file --batch`, started on demand, serves any number of requests at once. */
export function objectLoader(git: Git): LoadObject {
  const queue: Request[] = [];
  let current: GitProcess | undefined;

  function rejectAll(error: unknown): void {
    current = undefined;
    for (const request of queue.splice(0)) request.reject(error);
  }

  function start(): GitProcess {
    // In its own process group it outlives Ctrl+C. It still ends with Node, when its input closes.
    const batch = git.start(['cat-file', '--batch'], { detached: true });
    const readAnswers = answerReader(queue);
    batch.child.stdout.on('data', (chunk: Buffer) => {
      if (current !== batch) return;
      if (!readAnswers(chunk)) {
        batch.stop();
        current = undefined;
        if (queue.length > 0) send(queue);
      } else if (queue.length === 0) keepNodeAlive(batch, false);
    });
    void batch.exit.then(({ failure }) => {
      if (current !== batch) return;
      // Git dies on a damaged object, which is no fault of those that wait behind it.
      current = undefined;
      queue.shift()?.reject(failure());
      if (queue.length > 0) send(queue);
    });
    return batch;
  }

  function send(requests: readonly Request[]): void {
    try {
      current ??= start();
      keepNodeAlive(current, true);
      current.child.stdin.write(requests.map(({ id }) => `${id}\n`).join(''));
    } catch (error) {
      rejectAll(error);
    }
  }

  return (id, wholeUpTo) =>
    new Promise((resolve, reject) => {
      const request = { id, wholeUpTo, resolve, reject };
      queue.push(request);
      send([request]);
    });
}
