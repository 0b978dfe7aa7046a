import type { Repository, Tree } from '../ports/repository';
import { namesOf, type ChangedFile } from './changed-file';

const HEADER_LINES = 10;
const HEADER_LENGTH = 2000;
const COMMENT = /^\s*(?:\/\/|\/\*|\*|#|--|;|%|<!--|"""|''')/;

export function hasGeneratedHeader(text: string): boolean {
  const lines = text.slice(0, HEADER_LENGTH).split('\n', HEADER_LINES);
  const comments = lines.filter((line) => COMMENT.test(line)).join(' ');
  return (
    /(?:^|\s)@generated\b/.test(comments) ||
    (/generated\b/i.test(comments) && /\b(?:do not|don't|not to be|must not be) (?:edit|modif)/i.test(comments))
  );
}

/** Only the base can declare a file generated, or a change could hide its own code. */
export async function findGenerated(repository: Repository, change: readonly ChangedFile[]): Promise<Set<string>> {
  const withText = change.filter(({ diff }) => diff.kind === 'text' || diff.kind === 'too_large');
  const [marked, byHeader] = await Promise.all([
    repository.markedGenerated(withText.flatMap(namesOf)),
    withHeader(repository, withText),
  ]);
  const byAttribute = withText.filter((file) => namesOf(file).every((name) => marked.has(name)));
  return new Set([...byAttribute, ...byHeader].map(({ path }) => path));
}

const READS_AT_ONCE = 64;

async function withHeader({ base, head }: Repository, files: readonly ChangedFile[]): Promise<ChangedFile[]> {
  const declares = async (tree: Tree, path: string) => {
    const content = await tree.read(path);
    return content?.kind === 'text' && hasGeneratedHeader(content.text);
  };
  const keepsHeader = async ({ path, status }: ChangedFile) =>
    (await declares(base, path)) && (status === 'deleted' || (await declares(head, path)));

  const existing = files.filter(({ status }) => status === 'modified' || status === 'deleted');
  const found: ChangedFile[] = [];
  for (let start = 0; start < existing.length; start += READS_AT_ONCE) {
    const some = existing.slice(start, start + READS_AT_ONCE);
    const verdicts = await Promise.all(some.map(keepsHeader));
    found.push(...some.filter((_, index) => verdicts[index]));
  }
  return found;
}
