import {
  duration,
  isSourcePath,
  type FileVersion,
  type SearchMatch,
  type SearchQuery,
  type SearchResult,
} from '@pragent/domain';
import { once } from '../system/waiting';
import type { DiffPlan } from './diff';
import { isBinaryFile, isUtf16 } from './file-content';
import { GitError } from './git-process';
import { nearbyLister } from './nearby-files';
import { missingObject } from './object-reader';
import { writeNumberedTree } from './private-directory';
import { splitRecords, type OutputRecord } from './split-records';
import { listTree, type Reader } from './tree';

const PATTERN_LENGTH = 10_000;
const LINE_BYTES = 2000;
/** What is kept before a match that lies far into its line. */
const LEAD_BYTES = 100;
const HEADING_BYTES = 200;
const PATTERN_TROUBLE = /^fatal: (?:-e option|command line|.*pcre)/im;

const refused = (reason: string): SearchResult => ({ kind: 'refused', reason });

const isWithin = (path: string, scope: string): boolean => scope === '' || `${path}/`.startsWith(`${scope}/`);

/**
 * A record is `TREE:SEARCH-POSITION`, the line number, the match's first byte and the line, with a NUL between them.
 */
function parseHit({ bytes }: OutputRecord): { position: number; line: number; text: string } {
  const [heading = '', position, line, column] =
    /^\w+:\d+-(\d+)\0(\d+)\0(\d+)\0/.exec(bytes.toString('latin1', 0, HEADING_BYTES)) ?? [];
  const start = heading.length + (Number(column) > 2 * LEAD_BYTES ? Number(column) - LEAD_BYTES : 0);
  const part = new TextDecoder().decode(bytes.subarray(start, start + LINE_BYTES));
  const opened = start > heading.length ? `…${part.replace(/^\ufffd+/, '')}` : part;
  const text = start + LINE_BYTES < bytes.length ? `${opened.replace(/\ufffd$/, '')}…` : opened;
  return { position: Number(position), line: Number(line), text };
}

/** Saves loading the file: source code is never binary, and a line of UTF-16 holds a NUL or does not decode. */
const isPlainSource = (path: string, line: string) => isSourcePath(path) && line !== '' && !/[\0\ufffd]/.test(line);

/**
 * Git is handed only the files that a query accepts. Filtering its output instead would let a pattern learn about the
 * other files, by being slow or failing on what they hold.
 */
export function searcher(
  { directory, load, limits }: Reader,
  head: string,
  diffPlans: () => Promise<readonly DiffPlan[]>,
): (query: SearchQuery) => Promise<SearchResult> {
  let searches = 0;
  let perlSupported = true;

  const allFiles = once(() => listTree(directory, head, { sizes: true }));
  const nearbyFiles = nearbyLister(directory, head);
  /** For a changed UTF-16 file this is its UTF-8 copy. */
  const textIds = once(async () => new Map((await diffPlans()).map((plan) => [plan.change.path, plan.head?.id])));

  async function filesFor({ path: folder = '', accepts, rank }: SearchQuery) {
    const scope = folder.replace(/^\.$|\/$/, '');
    const isWanted = ({ kind, path }: FileVersion) => kind === 'file' && isWithin(path, scope) && accepts(path);
    const [{ files, more }, ids] = await Promise.all([
      rank ? nearbyFiles(rank, isWanted) : allFiles().then((all) => ({ files: all.filter(isWanted), more: false })),
      textIds(),
    ]);
    const missing = files.find(({ size }) => Number.isNaN(size));
    if (missing) throw missingObject(missing.objectId);
    const asText = (file: FileVersion) =>
      ids.has(file.path) ? { ...file, objectId: ids.get(file.path) ?? file.objectId } : file;
    return { files: files.filter(({ size }) => size <= limits.fileBytes).map(asText), more };
  }

  async function isText(file: FileVersion): Promise<boolean> {
    const start = await load(file.objectId, 0);
    return !isBinaryFile(file.path, start) && !isUtf16(start);
  }

  async function grep(tree: string, files: readonly FileVersion[], query: SearchQuery): Promise<SearchResult> {
    const perl = perlSupported;
    const args = [
      'grep',
      '--text',
      '--null',
      '--line-number',
      '--column',
      perl ? '-P' : '-E',
      '-e',
      query.pattern,
      tree,
    ];
    const output = directory.git.stream(args, { signal: query.signal, failOnStderr: true });
    const matches: SearchMatch[] = [];
    let last: { readonly file: FileVersion; readonly isText: boolean } | undefined;
    try {
      for await (const record of splitRecords(output, '\n')) {
        const { position, line, text } = parseHit(record);
        const file = files[position];
        if (!file) continue;
        if (last?.file !== file) last = { file, isText: isPlainSource(file.path, text) || (await isText(file)) };
        if (!last.isText) continue;
        if (matches.length >= query.limit) return { kind: 'matches', matches, more: true };
        matches.push({ path: file.path, line, text });
      }
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      if (perl && error.stderr.startsWith('fatal: cannot use Perl-compatible')) {
        perlSupported = false;
        return grep(tree, files, query);
      }
      const foundNothing = error.status === 1 && error.stderr === '';
      if (!foundNothing) throw error;
    }
    return { kind: 'matches', matches, more: false };
  }

  async function grepInTime(tree: string, files: readonly FileVersion[], query: SearchQuery): Promise<SearchResult> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), limits.searchMilliseconds);
    try {
      return await grep(tree, files, { ...query, signal: AbortSignal.any([query.signal, deadline.signal]) });
    } catch (error) {
      query.signal.throwIfAborted();
      if (deadline.signal.aborted) {
        return refused(
          `the search took over ${duration(limits.searchMilliseconds)}; use a simpler pattern or a narrower path`,
        );
      }
      if (error instanceof GitError && PATTERN_TROUBLE.test(error.stderr)) {
        return refused(`the pattern cannot be used: ${error.reason.replace(/^(?:-e option|command line), /, '')}`);
      }
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  return async (query) => {
    query.signal.throwIfAborted();
    if (query.pattern.length > PATTERN_LENGTH) return refused('the pattern is too long; use a shorter one');
    if (query.pattern.includes('\0')) return refused('the pattern holds a NUL; write it as \\x00');

    const { files, more } = await filesFor(query);

    // The prefix makes this tree ours alone to remove.
    const blobIds = files.map(({ objectId }) => objectId);
    const tree = await writeNumberedTree(directory, blobIds, `${++searches}-`);
    try {
      const result = await grepInTime(tree, files, query);
      return result.kind === 'matches' && more ? { ...result, more } : result;
    } finally {
      await directory.removeObject(tree);
    }
  };
}
