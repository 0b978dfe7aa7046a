import type { PathTest } from '../change/globs';
import type { Repository, Tree } from '../ports/repository';

/** The repository as if these files were not in it. Their diffs are still there. */
export function hiding(repository: Repository, isHidden: PathTest): Repository {
  const without = (tree: Tree): Tree => ({
    read: async (path) => (isHidden(path) ? undefined : tree.read(path)),
    entries: async () => (await tree.entries()).filter(({ path }) => !isHidden(path)),
  });
  return {
    ...repository,
    base: without(repository.base),
    head: without(repository.head),
    search: (query) => repository.search({ ...query, accepts: (path) => !isHidden(path) && query.accepts(path) }),
  };
}
