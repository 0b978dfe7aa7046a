import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Snapshot } from '@pragent/domain';

export interface Export {
  readonly head: string;
  /** Holds `PATH.diff` for each changed file. */
  readonly diffs: string;
}

const FILES_AT_ONCE = 32;

/** Git stores such names though it would not check them out. */
const ESCAPING = /(?:^|\/)(?:\.{0,2}|\.git)(?:\/|$)/iu;

/**
 * What opencode would obey: its config, plugins and skills, the instructions that it loads beside any file that is read,
 * and the lists of files that its search passes over. Letter case is folded as some file systems fold it.
 */
const STEERING =
  /(?:^|\/)(?:\.opencode|\.claude|\.agents|opencode\.jsonc?|(?:agents|claude|context)\.md|\.(?:git|rg)?ignore)(?:\/|$)/iu;

/** A name that git holds may be too long for this file system, or the same there as another. */
const UNWRITABLE_NAME = ['ENAMETOOLONG', 'EEXIST', 'ENOTDIR', 'EISDIR', 'EILSEQ'];

async function place(folder: string, path: string, text: string): Promise<void> {
  if (ESCAPING.test(path)) return;
  const target = join(folder, path);
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(target, text, { flag: 'wx' });
  } catch (error) {
    if (!UNWRITABLE_NAME.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

/** Writes plain text files alone: no symlink, and nothing executable. */
export async function exportSnapshot(snapshot: Snapshot, folder: string): Promise<Export> {
  const [head, diffs] = [join(folder, 'head'), join(folder, 'diffs')];
  await Promise.all([mkdir(head), mkdir(diffs)]);

  const waiting = (await snapshot.head.entries()).filter(({ path }) => !STEERING.test(path)).values();
  async function copyFiles() {
    for (const { path } of waiting) {
      const content = await snapshot.head.read(path);
      if (content?.kind === 'text') await place(head, path, content.text);
    }
  }
  await Promise.all(Array.from({ length: FILES_AT_ONCE }, copyFiles));
  for (const { path, text } of snapshot.diffs()) await place(diffs, `${path}.diff`, text);
  return { head, diffs };
}
