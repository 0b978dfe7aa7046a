import type { Layer } from '../config/layers';
import { readConfig } from '../config/read-policy';
import { ReviewError } from '../errors';
import type { Tree } from '../ports/repository';

const orMistake = (tree: Tree) =>
  readConfig(tree).catch((error: unknown) => {
    if (error instanceof ReviewError && error.code === 'usage') return error;
    throw error;
  });

/** The target branch's config. A change that breaks it is told so, and one that mends a broken one can be reviewed. */
export async function readPullRequestConfig(
  trees: Readonly<Record<'target' | 'base' | 'head', Tree>>,
): Promise<{ layer: Layer | undefined; notes: string[] }> {
  const [target, base, head] = await Promise.all([
    orMistake(trees.target),
    orMistake(trees.base),
    orMistake(trees.head),
  ]);
  if (target instanceof ReviewError) {
    if (head instanceof ReviewError || !(base instanceof ReviewError)) {
      throw new ReviewError('usage', `on the target branch, ${target.message}`);
    }
    return {
      layer: undefined,
      notes: [`The target branch's config is broken, so the defaults applied: ${target.message}`],
    };
  }
  const breaks = head instanceof ReviewError && !(base instanceof ReviewError);
  return {
    layer: target,
    notes: breaks ? [`This change breaks the config, and once merged would stop reviews: ${head.message}`] : [],
  };
}
