import type { Tree } from '../ports/repository';

const MAX_LINKS = 16;

/**
 * A path with every symlink in it resolved, without leaving the tree. `undefined` when it does leave, or loops.
 * Nothing need exist at the result.
 */
export async function resolveLinks(tree: Pick<Tree, 'read'>, path: string): Promise<string | undefined> {
  const resolved: string[] = [];
  const ahead = path.split('/');
  let links = 0;
  for (let segment = ahead.shift(); segment !== undefined; segment = ahead.shift()) {
    if (segment === '..' && resolved.pop() === undefined) return undefined;
    if (['', '.', '..'].includes(segment)) continue;
    const content = await tree.read([...resolved, segment].join('/'));
    if (content?.kind !== 'symlink') resolved.push(segment);
    else if (content.target.startsWith('/') || ++links > MAX_LINKS) return undefined;
    else ahead.unshift(...content.target.split('/'));
  }
  return resolved.join('/');
}
