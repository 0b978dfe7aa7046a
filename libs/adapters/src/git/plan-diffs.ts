import type { FileDiff, FileVersion } from '@pragent/domain';
import { decode, isBinaryFile, isUtf16 } from './file-content';
import type { Change } from './list-changes';
import type { Reader } from './snapshot';

/** A blob that git can split into lines: the file's own, or a UTF-8 copy of it. */
interface TextBlob {
  readonly id: string;
  readonly size: number;
}

export interface DiffPlan {
  readonly change: Change;
  readonly base?: TextBlob;
  readonly head?: TextBlob;
  /** The answer, where it is clear without a patch. */
  readonly known?: FileDiff;
}

/** No diff of the two sides can be smaller than this. */
export const leastDiffBytes = ({ base, head }: DiffPlan): number => Math.abs((head?.size ?? 0) - (base?.size ?? 0));

/** Bounds how many blobs are in memory together. */
const FILES_AT_ONCE = 64;

async function textBlobOf(reader: Reader, version: FileVersion | undefined): Promise<TextBlob | 'binary' | undefined> {
  if (!version || version.kind === 'submodule') return undefined;
  const { directory, load, limits } = reader;
  const start = await load(version.objectId, 0);
  if (isBinaryFile(version.path, start)) return 'binary';
  if (!isUtf16(start) || start.size > limits.fileBytes) return { id: version.objectId, size: start.size };

  const copy = Buffer.from(decode((await load(version.objectId, limits.fileBytes)).bytes));
  return { id: await directory.writeObject('blob', copy), size: copy.length };
}

async function planDiff(reader: Reader, change: Change): Promise<DiffPlan> {
  const [before, head] = await Promise.all([textBlobOf(reader, change.base), textBlobOf(reader, change.head)]);
  const sameBlob = change.base?.objectId === change.head?.objectId;
  const sameKind = change.base?.kind === change.head?.kind;

  if (head === 'binary' || (!head && before === 'binary')) {
    return { change, known: { kind: sameBlob && before === 'binary' ? 'none' : 'binary' } };
  }
  // Bytes that were a binary or a link's target have never been read as this file's text, so every line is new.
  const base = before === 'binary' || (sameBlob && !sameKind) ? undefined : before;
  const plan = { change, base, head };
  if (base?.id === head?.id) return { ...plan, known: { kind: 'none' } };

  const { fileBytes, fileDiffBytes } = reader.limits;
  const tooLarge = Math.max(base?.size ?? 0, head?.size ?? 0) > fileBytes || leastDiffBytes(plan) > fileDiffBytes;
  return tooLarge ? { ...plan, known: { kind: 'too_large' } } : plan;
}

/** Decides by content alone which two blobs each file's diff compares. */
export async function planDiffs(reader: Reader, changes: readonly Change[], signal: AbortSignal): Promise<DiffPlan[]> {
  const plans: DiffPlan[] = [];
  for (let start = 0; start < changes.length; start += FILES_AT_ONCE) {
    signal.throwIfAborted();
    const group = changes.slice(start, start + FILES_AT_ONCE);
    plans.push(...(await Promise.all(group.map((change) => planDiff(reader, change)))));
  }
  return plans;
}
