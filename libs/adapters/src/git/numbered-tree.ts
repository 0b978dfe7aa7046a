import type { PrivateDirectory } from './private-directory';

/**
 * Writes a flat tree that names each blob by its position, after `prefix`. Handing git such a tree picks exactly these
 * blobs, and leaves no file name to quote, match, parse or attach an attribute to.
 */
export function writeNumberedTree(
  directory: PrivateDirectory,
  blobIds: readonly (string | undefined)[],
  prefix = '',
): Promise<string> {
  const digits = String(blobIds.length).length;
  const heading = (position: number) => `100644 ${prefix}${String(position).padStart(digits, '0')}\0`;
  const size = blobIds.reduce((sum, id) => (id ? sum + heading(0).length + id.length / 2 : sum), 0);

  const tree = Buffer.alloc(size);
  let offset = 0;
  blobIds.forEach((id, position) => {
    if (!id) return;
    offset += tree.write(heading(position), offset);
    offset += tree.write(id, offset, 'hex');
  });
  return directory.writeObject('tree', tree);
}
