import { extensionOf } from '../../model/languages';
import type { LineRange } from '../findings/quotes';
import { blockAround, codeBlocksOf, isDocument } from './documents';
import type { CheckedFile, Hit } from './hit';

// Prompts for coding agents spell an edit with SEARCH and REPLACE. A sentence may name both markers.
const OPENING = /^<{7}(?: (?!SEARCH$|.*>{7})\S|$)/;
const CLOSING = /^>{7} (?!REPLACE$)\S/;
const DIVIDER = '='.repeat(7);
const MARKER_LENGTH = 7;

/** `=======` alone is never reported, because it also underlines headings. */
export function findConflictMarkers(file: CheckedFile): Hit[] {
  const conflicts = markedRanges(file).filter(({ line, endLine }) => file.added.has(line) || file.added.has(endLine));
  const isExample = conflicts.length > 0 ? exampleTest(file) : () => false;
  return conflicts
    .filter((range) => !isExample(range))
    .map((range) => ({
      ...range,
      check: 'conflict_marker',
      category: 'correctness',
      title: 'Unresolved merge conflict',
      explanation: 'The change adds conflict markers from a merge that was not finished.',
      suggestedFix: 'Keep the lines that belong, and delete the rest along with the markers.',
    }));
}

/** Each pair of markers, and each marker that stands alone. */
function markedRanges({ path, lines }: CheckedFile): LineRange[] {
  const isTitle = (text = '') => text.trim() !== '' && text.length <= MARKER_LENGTH;
  const adorns = (index: number) =>
    lines[index]?.length === MARKER_LENGTH &&
    isDocument(path) &&
    (isTitle(lines[index - 1]) || (isTitle(lines[index + 1]) && lines[index + 2] === lines[index]));

  const ranges: { line: number; endLine: number }[] = [];
  let isOpen = false;
  for (const [index, text] of lines.entries()) {
    const closes = CLOSING.test(text);
    const last = ranges.at(-1);
    if (closes && isOpen && last) {
      last.endLine = index + 1;
      isOpen = false;
    } else if (closes || (OPENING.test(text) && !adorns(index))) {
      ranges.push({ line: index + 1, endLine: index + 1 });
      isOpen = !closes;
    }
  }
  return ranges;
}

const INTRODUCTION_LINES = 4;

/** Plain text has no blocks of code, so a sentence announces an example: "A conflict looks like this:". */
function isAnnounced(path: string, lines: readonly string[], { line }: LineRange): boolean {
  if (!isDocument(path) || !/^(?:te?xt)?$/.test(extensionOf(path))) return false;
  const before = lines.slice(Math.max(line - 1 - INTRODUCTION_LINES, 0), line - 1);
  // In a list such as requirements.txt, a comment may speak of conflicting versions.
  const prose = before.filter((text) => !/^\s*#/.test(text)).join(' ');
  return /conflict/i.test(prose) && prose.trimEnd().endsWith(':');
}

/** A page that teaches merging shows its markers in a block of code. But a merge can also fail inside such a block. */
function exampleTest({ path, lines, added }: CheckedFile): (range: LineRange) => boolean {
  const blocks = isDocument(path) || /^html?$/.test(extensionOf(path)) ? codeBlocksOf(path, lines) : [];
  const isAboutConflicts = lines.some((text) => /conflict/i.test(text) && !OPENING.test(text) && !CLOSING.test(text));
  return (range) => {
    const block = blockAround(blocks, range);
    if (!block && !isAnnounced(path, lines, range)) return false;
    if (block && (added.has(block.line) || added.has(block.endLine))) return true;

    // Where a merge failed, git writes all three markers, and mostly around lines that were there too.
    const inside = lines.slice(range.line - 1, range.endLine).map((text, at) => ({ text, line: range.line + at }));
    const kept = inside.filter(({ line }) => !added.has(line));
    const editsAnExample = kept.some(({ text }) => text === DIVIDER || OPENING.test(text) || CLOSING.test(text));
    return editsAnExample || (kept.length === 0 && isAboutConflicts);
  };
}
