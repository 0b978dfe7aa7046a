import type { PathTest } from '../model/globs';
import { LIMITS, megabytes } from '../model/limits';
import type { Instructions } from '../model/skill';
import { resolveLinks, type Tree } from '../ports/repository';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];

/** The root `AGENTS.md`, else `CLAUDE.md`. Either may link to an ordinary file of the same tree. */
export async function findInstructions(
  tree: Pick<Tree, 'read'>,
  isSensitive: PathTest,
  warn: (message: string) => void,
): Promise<Instructions | undefined> {
  async function read(name: string): Promise<{ text: string } | { problem: string } | undefined> {
    const path = await resolveLinks(tree, name);
    if (path === undefined) return { problem: 'it links outside the repository, or in a loop' };
    if (isSensitive(path)) return { problem: 'it leads to a sensitive file' };
    const content = await tree.read(path);
    if (!content) return path === name ? undefined : { problem: 'it links to no file in the repository' };
    const usable = content.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes;
    return usable ? content : { problem: `it is not a text file of at most ${megabytes(LIMITS.ruleFileBytes)}` };
  }

  for (const source of NAMES) {
    const reading = await read(source);
    if (reading && 'text' in reading) return { source, text: reading.text.replaceAll('\r\n', '\n').trim() };
    if (reading) warn(`${source} was left out: ${reading.problem}.`);
  }
  return undefined;
}
