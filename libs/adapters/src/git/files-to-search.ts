import { groupBy, LIMITS, type FileVersion, type SearchQuery } from '@pragent/domain';
import type { Git } from './git-process';
import type { GitTree } from './tree';

/** `size` is `NaN` for a missing blob. */
type SizedFile = FileVersion & { readonly size: number };

interface FilesToSearch {
  readonly files: readonly SizedFile[];
  /** Some wanted files were past the limits. */
  readonly more: boolean;
}

type FileTest = (file: FileVersion) => boolean;

/** Picks the wanted files: all of them, or with `rank` those from the lowest rank up that the limits allow. */
export function filePicker(
  git: Git,
  tree: GitTree,
): (isWanted: FileTest, rank: SearchQuery['rank']) => Promise<FilesToSearch> {
  const sizes = new Map<string, number>();
  let sizing = Promise.resolve();

  async function learnSizes(files: readonly FileVersion[]): Promise<void> {
    const input = files.flatMap(({ objectId }) => (sizes.has(objectId) ? [] : `${objectId}\n`)).join('');
    if (input === '') return;
    const answer = await git.text(['cat-file', '--batch-check', '--buffer'], { input });
    for (const [id = '', , size] of answer.split('\n').map((line) => line.split(' '))) sizes.set(id, Number(size));
  }

  /** In a large tree, sizes cost ten times as much as names, so only the picked files are sized. */
  async function sized(files: readonly FileVersion[]): Promise<SizedFile[]> {
    // In turn, since searches that start together want the same files.
    await (sizing = sizing.catch(() => undefined).then(() => learnSizes(files)));
    return files.map((file) => ({ ...file, size: sizes.get(file.objectId) ?? NaN }));
  }

  return async (isWanted, rank) => {
    const all = await tree.versions();
    if (!rank) return { files: await sized(all.filter(isWanted)), more: false };

    const ranked = [...groupBy(all, ({ path }) => rank(path))].sort(([a], [b]) => a - b);
    const picked: FileVersion[] = [];
    ranked.some(([, group]) => group.some((file) => isWanted(file) && picked.push(file) > LIMITS.nearbyFiles));
    let bytes = 0;
    const nearest = await sized(picked.slice(0, LIMITS.nearbyFiles));
    const files = nearest.filter(({ size }) => (bytes += size || 0) <= LIMITS.nearbyBytes);
    return { files, more: files.length < picked.length };
  };
}
