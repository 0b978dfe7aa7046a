import { isAbsolute, join, sep } from 'node:path';
import { FileError, resolveLinks, type Files, type PathTest, type SkillFolder } from '@pragent/domain';

/**
 * The files under the root, by paths that start with `prefix`. Links are followed one at a time, so that the same
 * ones are refused on disk as in a commit, and so that no name on the way goes unchecked.
 */
export function confine({ files, root, isSensitive }: SkillFolder, what: string, prefix = ''): Files {
  async function locate(path: string, isWithheld: PathTest = () => false): Promise<string> {
    async function read(step: string) {
      if (/(?:^|\/)\.git$/i.test(step)) throw new FileError(path, 'leads into .git; point it at a file of its own');
      if (isWithheld(step)) {
        throw new FileError(path, 'is or leads to a sensitive file, which no model may see; point it at another');
      }
      const target = await files.linkTarget(join(root, step));
      return target === undefined ? undefined : ({ kind: 'symlink', target } as const);
    }
    const asked = path.replaceAll(sep, '/');
    const isInside = !isAbsolute(path) && `${asked}/`.startsWith(prefix);
    const real = isInside ? await resolveLinks({ read }, asked.slice(prefix.length)) : undefined;
    if (real !== undefined) return join(root, real);
    throw new FileError(path, `leads out of ${what}, or round in a loop; use relative paths and links that stay in it`);
  }

  return {
    kindOf: async (path) => files.kindOf(await locate(path)),
    list: async (path) => files.list(await locate(path)),
    read: async (path) => files.read(await locate(path, isSensitive)),
  };
}
