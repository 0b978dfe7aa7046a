import {
  FileError,
  showPath,
  treeFiles,
  usageError,
  type Disk,
  type Files,
  type PullRequestRepository,
} from '@pragent/domain';

/** The disk, except that whatever git tracks in the checkout is read from the target branch. */
export function targetFiles({ checkoutRoot, target, head }: PullRequestRepository, disk: Disk): Files {
  const onTarget = treeFiles(target);

  async function locate(path: string): Promise<[Files, string]> {
    const inside = await disk.pathInCheckout(path, checkoutRoot);
    if (inside === undefined) return [disk.files, path];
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
    return [disk.files, path];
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

/** Keeps what the operator trusts apart from the checkout, whose content the change decides. */
export type Outside = ReturnType<typeof outsideOf>;

export function outsideOf(checkout: string, disk: Disk) {
  /** Throws a usage error if the path leads into the checkout. It need not exist. */
  async function check(what: string, path: string): Promise<void> {
    if (!(await disk.leadsInto(await disk.realPath(checkout), path))) return;
    const problem = `${what} ${showPath(path)} leads into the checkout, which the change controls`;
    throw usageError(`${problem}; use a path outside --repo-path`);
  }

  /** The disk, with that check on all that is read and on each entry of a listed folder. */
  const files = (what: string): Files => ({
    ...disk.files,
    async read(path) {
      await check(what, path);
      return disk.files.read(path);
    },
    async list(folder) {
      await check(what, folder);
      const names = await disk.files.list(folder);
      for (const name of names.filter((each) => !each.startsWith('.'))) await check(what, disk.path.join(folder, name));
      return names;
    },
  });
  return { check, files };
}
