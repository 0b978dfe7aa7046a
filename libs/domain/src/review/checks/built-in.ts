import { extensionOf } from '../../model/languages';
import { DIRECTION_CONTROLS } from '../../model/text';
import type { CheckedFile, Hit, RuleCheck } from './check';

export const CHECKS: readonly RuleCheck[] = [findSecrets, findConflictMarkers, findDirectionControls];

function findSecrets({ lines, added, secrets }: CheckedFile): Hit[] {
  if (secrets.length === 0) return [];
  const text = lines.join('\n');
  const hits: Hit[] = [];
  let [line, counted] = [1, 0];

  for (const { start, end, kind } of secrets) {
    line += newlinesIn(text.slice(counted, start));
    counted = start;
    const numbers = Array.from({ length: newlinesIn(text.slice(start, end)) + 1 }, (_, index) => line + index);
    if (!numbers.some((number) => added.has(number)) || hits.at(-1)?.line === line) continue;
    hits.push({
      line,
      endLine: line + numbers.length - 1,
      category: 'security',
      title: `Committed secret: ${kind}`,
      explanation: 'Anyone who can read the repository or its history can use this credential.',
      suggestedFix:
        'Revoke it, since deleting the line leaves it in the history. Load its replacement from the environment or a secret store.',
    });
  }
  return hits;
}

const newlinesIn = (text: string) => text.split('\n').length - 1;

const OPENING = /^<{7}(?: \S|$)/;
const CLOSING = /^>{7} \S/;
const FENCE = /^ {0,3}(?:```|~~~)/;

/** `=======` alone is never reported, because it also underlines headings. */
function findConflictMarkers(file: CheckedFile): Hit[] {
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

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/u;
const TRANSLATIONS_AND_PROSE = /^(?:po|arb|ftl|xlf|xliff|strings|resx|properties|json|xml|md|rst|txt)$/;

function findDirectionControls({ path, lines, added }: CheckedFile): Hit[] {
  // Text in a right-to-left language needs these characters. Code never does.
  const holdsProse = TRANSLATIONS_AND_PROSE.test(extensionOf(path));
  return [...added]
    .filter((line) => {
      const text = lines[line - 1] ?? '';
      return text.search(DIRECTION_CONTROLS) >= 0 && !(holdsProse && RIGHT_TO_LEFT.test(text));
    })
    .map((line) => ({
      line,
      endLine: line,
      category: 'security',
      title: 'Hidden character changes the direction of the text',
      explanation:
        'This line holds an invisible Unicode direction control, so people may read it in another order than the compiler does (CVE-2021-42574).',
      suggestedFix: 'Remove the character, or write it as an escape sequence.',
    }));
}
