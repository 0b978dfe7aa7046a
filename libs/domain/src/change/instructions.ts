import { LIMITS, megabytes } from '../limits';
import type { Tree } from '../ports/repository';
import type { PathTest } from './globs';

const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const MAX_LINKS = 8;

export interface Instructions {
  readonly source: string;
  readonly text: string;
}

type Reader = Pick<Tree, 'read'>;
type Reading = { readonly text: string } | { readonly problem: string } | undefined;

/** The root `AGENTS.md`, else `CLAUDE.md`. Either may link to an ordinary file of the same tree. */
export async function findInstructions(
  tree: Reader,
  isSensitive: PathTest,
  warn: (message: string) => void,
): Promise<Instructions | undefined> {
  async function follow(path: string, links: number): Promise<Reading> {
    if (isSensitive(path)) return { problem: 'it leads to a sensitive file' };
    const content = await tree.read(path);
    if (!content) return links === 0 ? undefined : { problem: 'it links to no file in the repository' };
    if (content.kind === 'symlink') {
      const target = resolveLink(path, content.target);
      if (target === undefined) return { problem: 'it links outside the repository' };
      return links < MAX_LINKS ? follow(target, links + 1) : { problem: 'its links form a loop' };
    }
    const usable = content.kind === 'text' && content.text.length <= LIMITS.ruleFileBytes;
    return usable ? content : { problem: `it is not a text file of at most ${megabytes(LIMITS.ruleFileBytes)}` };
  }

  for (const source of NAMES) {
    const reading = await follow(source, 0);
    if (reading && 'text' in reading) return { source, text: reading.text.replaceAll('\r\n', '\n').trim() };
    if (reading) warn(`${source} was left out: ${reading.problem}.`);
  }
  return undefined;
}

function resolveLink(link: string, target: string): string | undefined {
  if (target.startsWith('/')) return undefined;
  const resolved = link.split('/').slice(0, -1);
  for (const segment of target.split('/')) {
    if (segment === '..' && resolved.pop() === undefined) return undefined;
    if (!['', '.', '..'].includes(segment)) resolved.push(segment);
  }
  // Git's own folder is no part of the repository's content, and its config can hold credentials.
  return resolved.some((segment) => segment.toLowerCase() === '.git') ? undefined : resolved.join('/');
}
