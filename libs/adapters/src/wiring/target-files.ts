import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Tree } from '@pragent/domain';
import { diskFiles, FileError, treeFiles, type Files } from '@pragent/skills';

export interface Checkout {
  readonly checkoutRoot?: string;
  readonly target: Tree;
  readonly head: Tree;
}

/** Where a path enters the checkout, from its root. Links outside it are resolved; those inside are the change's. */
export async function pathInCheckout(path: string, checkoutRoot: string | undefined): Promise<string | undefined> {
  if (checkoutRoot === undefined) return undefined;
  const absolute = resolve(path);
  const parent = dirname(absolute);
  const ofParent = parent === absolute ? undefined : await pathInCheckout(parent, checkoutRoot);
  if (ofParent !== undefined) return join(ofParent, basename(absolute)).replaceAll(sep, '/');
  const inside = relative(checkoutRoot, await realpath(absolute).catch(() => absolute));
  return inside.split(sep)[0] === '..' || isAbsolute(inside) ? undefined : inside.replaceAll(sep, '/');
}

/** The disk, except that whatever git tracks in the checkout is read from the target branch. */
export function targetFiles({ checkoutRoot, target, head }: Checkout): Files {
  const onTarget = treeFiles(target);

  async function locate(path: string): Promise<[Files, string]> {
    const inside = await pathInCheckout(path, checkoutRoot);
    if (inside === undefined) return [diskFiles, path];
    if (await onTarget.kindOf(inside)) return [onTarget, inside];
    const isOnTheWay = (entry: { path: string }) =>
      `${inside}/`.startsWith(`${entry.path}/`) || entry.path.startsWith(`${inside}/`);
    if ((await head.entries()).some(isOnTheWay)) {
      throw new FileError(
        path,
        'is not on the target branch, and a change cannot bring its own rules; merge it first, or keep it outside the checkout',
      );
    }
    // Something that the job itself put there.
    return [diskFiles, path];
  }

  return {
    kindOf: (path) =>
      locate(path).then(
        ([files, at]) => files.kindOf(at),
        () => undefined,
      ),
    list: (path) => locate(path).then(([files, at]) => files.list(at)),
    read: (path) => locate(path).then(([files, at]) => files.read(at)),
  };
}
