import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, ReviewError } from '@pragent/domain';
import { RECORDS_FILE } from '../run-history/place';

/** It holds many files, and among them those of the reviewed repositories. */
const BUNDLES = 'bundles';

export function unreadable(path: string, cause: unknown): ReviewError {
  const missing = cause instanceof Error && 'code' in cause && cause.code === 'ENOENT';
  const problem = missing ? `${path} does not exist` : `cannot read ${path} (${messageOf(cause)})`;
  return new ReviewError('usage', `${problem}; name a ${RECORDS_FILE}, or a folder that has some below it`, { cause });
}

/** Each file that `paths` name, whatever it is called, and each `runs.jsonl` below the folders that they name. */
export async function findHistories(paths: readonly string[]): Promise<string[]> {
  const found = new Map<string, string>();
  for (const path of paths) {
    try {
      const files = (await stat(path)).isDirectory() ? await historiesBelow(path) : [path];
      for (const file of files) found.set(resolve(file), file);
    } catch (error) {
      throw unreadable(path, error);
    }
  }
  return [...found.values()];
}

/** A link to a folder is not followed, so that there can be no loop. */
async function historiesBelow(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(entry.name === BUNDLES ? [] : await historiesBelow(path));
    else if (entry.name === RECORDS_FILE) found.push([path]);
  }
  return found.flat();
}
