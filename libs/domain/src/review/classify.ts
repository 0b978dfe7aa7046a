import { namesOf, type Change, type ChangedFile } from '../model/change';
import { numberedDiff } from '../model/diff';
import { isSourcePath } from '../model/languages';
import { riskTest, sensitivePaths } from '../model/paths';
import { digest } from '../model/text';
import type { Repository, Tree } from '../ports/repository';

/** 128 bits, so that an author cannot make two versions of a file share an id. */
const ID_LENGTH = 32;

export interface PathRules {
  readonly sensitivePaths: readonly string[];
  /** When given, only these can make source code sensitive: `**` must not hide a change from a locked skill. */
  readonly sensitiveSources?: readonly string[];
  readonly riskPaths: readonly string[];
}

export async function readChange(repository: Repository, rules: PathRules): Promise<Change> {
  const files = await repository.changedFiles();
  const generated = await findGenerated(repository, files);
  const byName = new Map([
    ...files.map((file) => [file.base?.path, file] as const),
    ...files.map((file) => [file.path, file] as const),
  ]);
  const isListed = sensitivePaths(rules.sensitivePaths, files);
  const isListedByOrg = rules.sensitiveSources && sensitivePaths(rules.sensitiveSources, files);
  const diffs = new Map<ChangedFile, string>();
  const contentIds = new Map(files.map((file) => [file, digest(file.base, file.head).slice(0, ID_LENGTH)]));
  return {
    id: digest([...contentIds.values()]).slice(0, ID_LENGTH),
    files,
    contentId: (file) => contentIds.get(file) ?? '',
    fileAt: (path) => byName.get(path),
    isGenerated: (path) => generated.has(path),
    isSensitive: (path) => isListed(path) && (!isListedByOrg || !isSourcePath(path) || isListedByOrg(path)),
    riskOf: riskTest(rules.riskPaths),
    numberedDiff(file) {
      const text = diffs.get(file) ?? numberedDiff(file);
      diffs.set(file, text);
      return text;
    },
  };
}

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
