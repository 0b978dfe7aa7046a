import { readlink, realpath } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ReviewError, showPath } from '@pragent/domain';
import { diskFiles, type Files } from '@pragent/skills';

/** Past this the system refuses the path anyway. */
const MAX_LINKS = 40;

/** Keeps what the operator trusts apart from the checkout, whose content the change decides. */
export interface Outside {
  /** Throws a usage error if the path leads into the checkout. It need not exist. */
  readonly check: (what: string, path: string) => Promise<void>;
  /** The disk, with that check on all that is read and on each entry of a listed folder. */
  readonly files: (what: string) => Files;
}

/** A checkout that is missing is reported when it is opened. */
export const rootOf = (checkout: string): Promise<string> => realpath(checkout).catch(() => resolve(checkout));

export function outsideOf(checkout: string): Outside {
  async function check(what: string, path: string): Promise<void> {
    if (!(await leadsInto(await rootOf(checkout), path))) return;
    const problem = `${what} ${showPath(path)} leads into the checkout, which the change controls`;
    throw new ReviewError('usage', `${problem}; use a path outside --repo-path`);
  }

  const files = (what: string): Files => ({
    ...diskFiles,
    async read(path) {
      await check(what, path);
      return diskFiles.read(path);
    },
    async list(folder) {
      await check(what, folder);
      const names = await diskFiles.list(folder);
      for (const name of names.filter((each) => !each.startsWith('.'))) await check(what, join(folder, name));
      return names;
    },
  });
  return { check, files };
}

const isWithin = (root: string, path: string): boolean => relative(root, path).split(sep)[0] !== '..';

/**
 * Follows the path a step at a time, as the system does. Its real path alone would hide a link in the checkout that
 * leads out again, to a file of the change's choosing.
 */
async function leadsInto(root: string, path: string): Promise<boolean> {
  const steps = path.split(sep);
  let at = isAbsolute(path) ? sep : process.cwd();
  let links = 0;
  for (let step = steps.shift(); step !== undefined && links <= MAX_LINKS; step = steps.shift()) {
    const next = join(at, step);
    const target = await readlink(next).catch(() => undefined);
    if (target === undefined) {
      // The real path also settles letter case, where the file system ignores it.
      at = await realpath(next).catch(() => next);
      continue;
    }
    if (isWithin(root, at)) return true;
    links++;
    steps.unshift(...target.split(sep));
    if (isAbsolute(target)) at = sep;
  }
  return isWithin(root, at);
}
