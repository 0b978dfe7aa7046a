import { megabytes, ReviewError, type ChangedFile, type FileDiff } from '@pragent/domain';
import { decode } from './file-content';
import { writeNumberedTree } from './numbered-tree';
import { leastDiffBytes, type DiffPlan } from './plan-diffs';
import type { Reader } from './snapshot';
import { splitRecords, type OutputRecord } from './split-records';

/** Every line of content has a prefix, so none can look like this. */
const NEXT_FILE = '\ndiff --git ';
/** More than the lines before a numbered file's first hunk take. */
const HEADER_BYTES = 512;

const totalLeastBytes = (plans: readonly DiffPlan[]): number =>
  plans.reduce((sum, plan) => sum + leastDiffBytes(plan), 0);

const tooMuchDiff = (limit: number): ReviewError =>
  new ReviewError('diff_failed', `the diff is larger than ${megabytes(limit)}; check the base, or split the change`);

async function* bounded(chunks: AsyncIterable<Buffer>, spent: number, limit: number): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    spent += chunk.length;
    if (spent > limit) throw tooMuchDiff(limit);
    yield chunk;
  }
}

function occurrences(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
  return found;
}

function parseDiff({ bytes, cut }: OutputRecord, maxBytes: number): FileDiff {
  const start = bytes.indexOf('\n@@ ') + 1;
  if (start === 0) return { kind: 'none' };
  // The separator took the final newline of every file but the last.
  const body = bytes.subarray(start, bytes.at(-1) === 0x0a ? -1 : undefined);
  if (cut || body.length >= maxBytes) return { kind: 'too_large' };
  const hunks = decode(body);
  return { kind: 'text', hunks: `${hunks}\n`, added: occurrences(hunks, '\n+'), removed: occurrences(hunks, '\n-') };
}

/** Computes all patches in one run of git. */
export async function diffFiles(
  { directory, limits }: Reader,
  plans: readonly DiffPlan[],
  signal: AbortSignal,
): Promise<ChangedFile[]> {
  if (totalLeastBytes(plans) > limits.diffBytes) throw tooMuchDiff(limits.diffBytes);

  const treeOf = (side: 'base' | 'head') =>
    writeNumberedTree(
      directory,
      plans.map((plan) => (plan.known ? undefined : plan[side]?.id)),
    );
  const trees = await Promise.all([treeOf('base'), treeOf('head')]);
  const patch = directory.git.stream(['diff-tree', '--patch', '--text', '--unified=3', ...trees], { signal });
  const output = bounded(patch, totalLeastBytes(plans.filter((plan) => plan.known)), limits.diffBytes);

  const diffs = new Map<number, FileDiff>();
  for await (const record of splitRecords(output, NEXT_FILE, limits.fileDiffBytes + HEADER_BYTES)) {
    const position = /a\/(\d+) /.exec(record.bytes.toString('latin1', 0, HEADER_BYTES))?.[1];
    diffs.set(Number(position), parseDiff(record, limits.fileDiffBytes));
  }

  return plans.map(({ change, known }, position) => {
    const diff = known ?? diffs.get(position);
    if (!diff) throw new ReviewError('internal', `git left ${JSON.stringify(change.path)} out of the diff`);
    return { ...change, diff };
  });
}
