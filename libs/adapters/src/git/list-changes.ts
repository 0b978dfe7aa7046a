import { count, ReviewError, type ChangedFile, type FileVersion } from '@pragent/domain';
import { byPath, spellPath } from './path-spelling';
import { kindOf, type Reader } from './snapshot';
import { splitRecords } from './split-records';

export type Change = Omit<ChangedFile, 'diff'>;

/** Two commits or trees. */
export interface Range {
  readonly base: string;
  readonly head: string;
}

/** Finding edited renames takes added × deleted comparisons, so more are tried only on a change within the limit. */
const QUICK_RENAME_LIMIT = 1000;

const versionOf = (path: string, mode = '', objectId = ''): FileVersion => ({ path, kind: kindOf(mode), objectId });

/** A record is `:MODE MODE ID ID STATUS` and a path, or two paths for a rename. `undefined` while it is incomplete. */
function parseChange([summary = '', ...paths]: readonly string[]): Change | undefined {
  const [baseMode, headMode, baseId, headId, status = ''] = summary.slice(1).split(' ');
  const renamed = status.startsWith('R');
  const [basePath, path] = renamed ? paths : [paths[0], paths[0]];
  if (basePath === undefined || path === undefined) return undefined;

  const base = versionOf(basePath, baseMode, baseId);
  const head = versionOf(path, headMode, headId);
  if (status === 'A') return { path, status: 'added', head };
  if (status === 'D') return { path, status: 'deleted', base };
  return { path, status: renamed ? 'renamed' : 'modified', base, head };
}

async function compare(reader: Reader, range: Range, renameLimit: number, signal: AbortSignal): Promise<Change[]> {
  const options = ['-r', '-z', '--raw', '--no-abbrev', '--ignore-submodules=none', '-M', `-l${renameLimit}`];
  const output = reader.directory.git.stream(['diff-tree', ...options, range.base, range.head], { signal });
  const changes: Change[] = [];
  let fields: string[] = [];
  for await (const { bytes } of splitRecords(output, '\0')) {
    fields.push(spellPath(bytes));
    const change = parseChange(fields);
    if (!change) continue;
    fields = [];
    if (changes.push(change) > reader.limits.changedFiles) {
      const limit = count(reader.limits.changedFiles);
      throw new ReviewError(
        'diff_failed',
        `the change has more than ${limit} files; check the base, or split the change`,
      );
    }
  }
  return changes.sort(byPath);
}

/** The changed files, sorted by path, without computing any patch. */
export async function listChanges(reader: Reader, range: Range, signal: AbortSignal): Promise<Change[]> {
  const changes = await compare(reader, range, QUICK_RENAME_LIMIT, signal);
  const total = (status: Change['status']) => changes.filter((change) => change.status === status).length;
  // Past its limit git gives up on edited renames, and a sensitive file would lose its old name.
  const gaveUp = total('added') * total('deleted') > QUICK_RENAME_LIMIT ** 2;
  return gaveUp ? compare(reader, range, reader.limits.changedFiles, signal) : changes;
}
