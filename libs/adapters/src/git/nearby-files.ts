import { groupBy, LIMITS, type FileVersion } from '@pragent/domain';
import { once } from '../system/waiting';
import type { PrivateDirectory } from './private-directory';
import { listTree } from './tree';

interface NearbyFiles {
  /** `size` is `NaN` for a missing blob. */
  readonly files: readonly (FileVersion & { readonly size: number })[];
  /** Some wanted files were past the limits. */
  readonly more: boolean;
}

/** Picks files from the lowest rank up. In a large tree, sizes cost ten times as much as names, so only these are sized. */
export function nearbyLister(
  directory: PrivateDirectory,
  treeish: string,
): (rank: (path: string) => number, isWanted: (file: FileVersion) => boolean) => Promise<NearbyFiles> {
  const entries = once(() => listTree(directory, treeish, { sizes: false }));
  const sizes = new Map<string, number>();
  let sizing = Promise.resolve();

  async function learnSizes(files: readonly FileVersion[]): Promise<void> {
    const input = files.flatMap(({ objectId }) => (sizes.has(objectId) ? [] : `${objectId}\n`)).join('');
    if (input === '') return;
    const answer = await directory.git.text(['cat-file', '--batch-check', '--buffer'], { input });
    for (const [id = '', , size] of answer.split('\n').map((line) => line.split(' '))) sizes.set(id, Number(size));
  }

  return async (rank, isWanted) => {
    const ranked = [...groupBy(await entries(), ({ path }) => rank(path))].sort(([a], [b]) => a - b);
    const picked: FileVersion[] = [];
    ranked.some(([, group]) => group.some((file) => isWanted(file) && picked.push(file) > LIMITS.nearbyFiles));

    // In turn, since searches that start together want the same files.
    await (sizing = sizing.catch(() => undefined).then(() => learnSizes(picked)));
    let bytes = 0;
    const files = picked
      .slice(0, LIMITS.nearbyFiles)
      .map((file) => ({ ...file, size: sizes.get(file.objectId) ?? NaN }))
      .filter(({ size }) => (bytes += size || 0) <= LIMITS.nearbyBytes);
    return { files, more: files.length < picked.length };
  };
}
