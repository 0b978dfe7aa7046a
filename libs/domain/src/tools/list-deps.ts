import * as z from 'zod';
import { isVendored } from '../change/skip-rules';
import type { Tree } from '../ports/repository';
import { showPath } from '../text/visible';
import { boundedLine, boundedList } from './bounded';
import { extractorFor } from './manifests';
import { defineTool, isWithin, normalizePath, reply } from './tool';

const MAX_MANIFESTS = 20;
const depthOf = (path: string) => path.split('/').length;

export const listDepsTool = () =>
  defineTool(
    'list_deps',
    'Lists declared dependencies and their versions, from manifests such as package.json, go.mod or pom.xml.',
    z.object({ path: z.string().optional().describe('A manifest, or a folder to look in; the root by default') }),
    async ({ path = '' }, { repository, change, replyLength }) => {
      const folder = normalizePath(path);
      const manifests = (await repository.head.entries())
        .map((entry) => entry.path)
        .filter((file) => isWithin(folder, file) && extractorFor(file) && !isVendored(file))
        .filter((file) => !change.isSensitive(file))
        .sort((a, b) => depthOf(a) - depthOf(b));
      if (manifests.length === 0) return reply('No manifest of a known kind is there.');

      const listed = await Promise.all(
        manifests.slice(0, MAX_MANIFESTS).map((file) => describe(file, repository.head)),
      );
      const others = manifests.slice(MAX_MANIFESTS).map((file) => `${showPath(file)}: not opened`);
      return reply(boundedList([...listed.flat(), ...others], replyLength, 'Give a path.'));
    },
  );

async function describe(path: string, tree: Tree): Promise<string[]> {
  const content = await tree.read(path);
  if (content?.kind !== 'text') return [`${showPath(path)}: not a text file`];
  try {
    const declared = extractorFor(path)?.(content.text) ?? [];
    if (declared.length === 0) return [`${showPath(path)}: none found`];
    return [`${showPath(path)}:`, ...declared.map((line) => `  ${boundedLine(line)}`)];
  } catch {
    return [`${showPath(path)}: does not parse; use read_file`];
  }
}
