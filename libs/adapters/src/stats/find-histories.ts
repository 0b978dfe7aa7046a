import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { unreadable } from '../run-history/history-lines';
import { BUNDLES_FOLDER, RECORDS_FILE } from '../run-history/place';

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
    if (entry.isDirectory()) found.push(entry.name === BUNDLES_FOLDER ? [] : await historiesBelow(path));
    else if (entry.name === RECORDS_FILE) found.push([path]);
  }
  return found.flat();
}
