import { namesOf, type ChangedFile, type MachineMade } from '../model/change';
import type { PathTest } from '../model/globs';
import { hasGeneratedMark, hasGeneratedName, isLockfile, isVendored } from '../model/linguist';
import type { Attributes, Repository, Tree } from '../ports/repository';

const READS_AT_ONCE = 64;

/** Finds the changed files that no person wrote. Only the base can declare one, or a change could hide its own code. */
export async function findMachineMade(
  repository: Repository,
  change: readonly ChangedFile[],
): Promise<ReadonlyMap<ChangedFile, MachineMade>> {
  const files = change.filter(({ diff }) => diff.kind === 'text' || diff.kind === 'too_large');
  const attributes = await repository.attributes(files.flatMap(namesOf));
  const found = new Map<ChangedFile, MachineMade>();
  for (let start = 0; start < files.length; start += READS_AT_ONCE) {
    const some = files.slice(start, start + READS_AT_ONCE);
    await Promise.all(some.map(async (file) => found.set(file, await examine(file, attributes, repository))));
  }
  return found;
}

/** A renamed file counts only if both of its names do, so that moving code cannot hide it. */
async function examine(
  file: ChangedFile,
  attributes: ReadonlyMap<string, Attributes>,
  repository: Repository,
): Promise<MachineMade> {
  const names = namesOf(file);
  const values = (attribute: keyof Attributes) => names.map((name) => attributes.get(name)?.[attribute]);
  const isSet = (attribute: keyof Attributes) => values(attribute).every((value) => value === true);
  const isUnset = (attribute: keyof Attributes) => values(attribute).includes(false);
  const isNamed = (test: PathTest, attribute: keyof Attributes) => names.every(test) && !isUnset(attribute);

  function byName(): MachineMade['byName'] {
    if (isNamed(isLockfile, 'generated')) return 'lockfile';
    if (isNamed(isVendored, 'vendored')) return 'vendored';
    return isNamed(hasGeneratedName, 'generated') ? 'generated' : undefined;
  }
  async function declared(): Promise<MachineMade['declared']> {
    if (isSet('generated')) return 'generated';
    if (isSet('vendored')) return 'vendored';
    return !byName() && !isUnset('generated') && (await keepsMark(file, repository)) ? 'generated' : undefined;
  }
  return { isLfsPointer: await holdsPointer(file, repository), byName: byName(), declared: await declared() };
}

async function textOf(tree: Tree, path: string): Promise<string> {
  const content = await tree.read(path);
  return content?.kind === 'text' ? content.text : '';
}

async function keepsMark({ path, status }: ChangedFile, { base, head }: Repository): Promise<boolean> {
  const isMarked = async (tree: Tree) => hasGeneratedMark(path, await textOf(tree, path));
  if (status === 'deleted') return isMarked(base);
  return status === 'modified' && (await isMarked(base)) && isMarked(head);
}

/** The whole file, so that no code can stand beside it. */
const LFS_POINTER =
  /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\n(?:ext-\d-\w+ sha256:[\da-f]{64}\r?\n)*oid sha256:[\da-f]{64}\r?\nsize \d+\s*$/;

async function holdsPointer({ path, status, diff }: ChangedFile, { base, head }: Repository): Promise<boolean> {
  if (diff.kind === 'text' && !diff.hunks.includes('oid sha256:')) return false;
  return LFS_POINTER.test(await textOf(status === 'deleted' ? base : head, path));
}
