import { extensionOf } from '../../model/languages';
import { DIRECTION_CONTROLS } from '../../model/text';
import type { Hit, Scanned } from './hit';

const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/u;
const TRANSLATIONS_AND_PROSE = /^(?:po|arb|ftl|xlf|xliff|strings|resx|properties|json|xml|md|rst|txt)$/;

export function findDirectionControls({ path, lines, added }: Scanned): Hit[] {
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
