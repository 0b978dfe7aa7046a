import { extensionOf } from '../../model/languages';
import type { Hit, Scanned } from './hit';

const OPENING = /^<{7}(?: \S|$)/;
const CLOSING = /^>{7} \S/;
const FENCE = /^ {0,3}(?:```|~~~)/;

/** `=======` alone is never reported, because it also underlines headings. */
export function findConflictMarkers(file: Scanned): Hit[] {
  // A page that teaches merging shows its markers in a code block.
  const isMarkdown = ['md', 'mdx', 'markdown'].includes(extensionOf(file.path));
  const conflicts: { line: number; endLine: number }[] = [];
  let [inFence, isOpen] = [false, false];
  for (const [index, text] of file.lines.entries()) {
    if (isMarkdown && FENCE.test(text)) inFence = !inFence;
    const closes = CLOSING.test(text);
    const last = conflicts.at(-1);
    if (closes && isOpen && last) {
      last.endLine = index + 1;
      isOpen = false;
    } else if (!inFence && (closes || OPENING.test(text))) {
      conflicts.push({ line: index + 1, endLine: index + 1 });
      isOpen = !closes;
    }
  }
  return conflicts
    .filter(({ line, endLine }) => file.added.has(line) || file.added.has(endLine))
    .map((range) => ({
      ...range,
      category: 'correctness',
      title: 'Unresolved merge conflict',
      explanation: 'The change adds conflict markers from a merge that was not finished.',
      suggestedFix: 'Keep the lines that belong, and delete the rest along with the markers.',
    }));
}
